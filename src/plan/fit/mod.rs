//! Solves the settings that the user left open.
