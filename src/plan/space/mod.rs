//! The whole space of choices: two settings at once, and every device.
