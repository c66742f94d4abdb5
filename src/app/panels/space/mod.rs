//! Tabs that look past the current settings.
