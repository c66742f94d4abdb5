//! What the search for settings found.
