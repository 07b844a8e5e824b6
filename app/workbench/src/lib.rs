//! The use cases behind the window and the command line.
