//! The words of a service's command: their placeholders, and the files that they name.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use flate2::CrcWriter;
use shakedown_definitions::Command;
use shakedown_definitions::rig::TargetError;
use shakedown_process::{Dialogue, OWN_MARK, Program, SHELL};
use tempfile::TempDir;

/// A private folder that is removed when this is dropped or this process dies.
pub struct Scratch {
    folder: TempDir,
    _sweeper: Option<Dialogue>,
}

impl Scratch {
    pub fn new() -> Result<Self, TargetError> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = builder.prefix("shakedown-").tempdir().map_err(|error| format!("no scratch folder: {error}"))?;
        let (mark, path) = (format!("{OWN_MARK}sweeper"), folder.path().to_string_lossy());
        let command = Command::of([SHELL, "-c", include_str!("../scripts/sweeper.sh"), &mark, &path]);
        let _sweeper = cfg!(unix).then(|| Program { command, ..Program::default() }.converse()).transpose()?;
        Ok(Self { folder, _sweeper })
    }
}

/// `command` with its placeholders replaced. What a path holds is not read as one.
pub fn program(command: &Command, folder: &Path, scratch: Option<&Scratch>) -> Program {
    let scratch = scratch.map_or("{scratch}".into(), |scratch| scratch.folder.path().to_string_lossy());
    let replaced = |word: &String| {
        if word == "{shakedown}"
            && let Ok(own) = std::env::current_exe()
        {
            return own.to_string_lossy().into_owned();
        }
        let parts: Vec<String> = word.split("{folder}").map(|part| part.replace("{scratch}", &scratch)).collect();
        parts.join(&folder.to_string_lossy())
    };
    Program::new(&Command::of(command.0.iter().map(replaced)), folder)
}

/// A checksum of the program, and of each file that a word names, whole or after its `=`.
pub fn digest(program: &Program) -> u32 {
    /// Of a larger file, the size and this much of its start count.
    const MOST: u64 = 256 << 20;
    let words = program.command.0.iter().skip(1);
    let names = words.flat_map(|word| [word.as_str()].into_iter().chain(word.split_once('=').map(|(_, value)| value)));
    let mut sum = CrcWriter::new(io::sink());
    for path in program.find().into_iter().chain(names.map(|name| program.folder.join(name))) {
        let Some(about) = fs::metadata(&path).ok().filter(fs::Metadata::is_file) else { continue };
        // A file that cannot be read adds nothing, and so differs from one that can.
        let _ = File::open(&path).and_then(|file| {
            io::Write::write_all(&mut sum, &about.len().to_le_bytes())?;
            io::copy(&mut io::Read::take(file, MOST), &mut sum)
        });
    }
    sum.crc().sum()
}
