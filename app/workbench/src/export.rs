//! Writes a study's runs as plain files, which a comparison reads back to the same verdict on the change.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use shakedown_definitions::KpiRules;
use shakedown_signals::names;
use shakedown_sources::{ListedRun, write_csv, write_run_list};

use crate::files::create_new;
use crate::{Error, Study, rules_file};

const LIST: &str = "runs.csv";

/// The most letters of a fault's name that go into a file's name.
const LONGEST_STEM: usize = 40;

impl Study {
    /// Writes a table per run into `folder`, then the list of runs, whose path is returned. Nothing is overwritten.
    ///
    /// A run that a guard aborted, or that is invalid, gets its table and is left off the list.
    pub fn export(&self, folder: &Path) -> Result<PathBuf, Error> {
        let list = folder.join(LIST);
        let rules = rules_file::beside(&list);
        let subfolders = self.sides.iter().map(|side| folder.join(side.word()));
        if let Some(taken) = [list.clone(), rules.clone()].into_iter().chain(subfolders).find(|path| path.exists()) {
            return Err(Error::in_file(&taken, "it is already there: remove it, or export to another folder"));
        }
        let (mut listed, mut is_empty) = (Vec::new(), true);
        let mut kept = KpiRules { missing_runs: self.missing_runs, ..self.rules.clone() };
        for (position, name) in self.faults.iter().enumerate() {
            let stem: String = names::words(self.fault_name(position)).join("-").chars().take(LONGEST_STEM).collect();
            for run in self.runs(position)? {
                // The position tells apart names that differ only in what a file's name leaves out.
                let path = PathBuf::from(format!("{}/{}-{stem}-run-{}.csv", run.side.word(), position + 1, run.number));
                create(&folder.join(&path), |file| write_csv(&run.recording, file))?;
                is_empty = false;
                let fault = name.clone().zip(run.recording.faults().next().map(|event| event.interval));
                if run.recording.is_whole() && fault.is_some() == name.is_some() {
                    listed.push(ListedRun { path, side: run.side, fault });
                }
                kept.missing_runs += usize::from(!run.recording.is_whole());
            }
        }
        if is_empty {
            return Err(Error::Refused(format!("{:?} has no finished run to export", self.name)));
        }
        if kept != KpiRules::default() {
            let text = format!("# Which KPIs decide when {LIST} is compared.\n{}", kept.to_toml()?);
            create(&rules, |mut file| file.write_all(text.as_bytes()))?;
        }
        // The list comes last, so that an export which was cut short cannot pass for a whole one.
        create(&list, |file| write_run_list(&listed, file))?;
        Ok(list)
    }
}

fn create(path: &Path, write: impl FnOnce(File) -> io::Result<()>) -> Result<(), Error> {
    let folder = path.parent().map_or(Ok(()), std::fs::create_dir_all);
    folder.map_err(|error| Error::in_file(path, error)).and_then(|()| create_new(path, write))
}
