//! The window.

/// Opens the window.
pub fn run(_file: Option<std::path::PathBuf>) -> Result<(), String> {
    Err("not built".to_owned())
}
