//! Reads recordings from files.
