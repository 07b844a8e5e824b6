//! Hypotheses that are being written, with the data that they are about.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use shakedown_definitions::{Hypothesis, KpiRules};
use shakedown_hypothesis::{Claim, Options, verify};
use shakedown_signals::Recording;
use shakedown_store::{Parts, Project, RecordingId};

use crate::{Annotations, Baseline, DataOptions, Error, Item, Study, file_name, keep_recording, load_table};

/// Some hypotheses and their subject. A copy is cheap, and saves to the same place.
#[derive(Clone, Debug)]
pub struct Notebook {
    /// The hypotheses as they now stand, be they right or wrong.
    pub hypotheses: Vec<Hypothesis>,
    /// What they are judged on.
    pub subject: Subject,
}

/// What hypotheses are judged on.
#[derive(Clone, Debug)]
pub enum Subject {
    /// Every run of an experiment or comparison.
    Study(Arc<Study>),
    /// One recording.
    Sheet(Sheet),
}

/// A recording that stands alone. A project keeps it from its first hypothesis on.
#[derive(Clone, Debug)]
pub struct Sheet {
    /// What the user calls it.
    pub name: String,
    /// Its content.
    pub recording: Arc<Recording>,
    /// What was assumed or left out in reading it.
    pub notes: Vec<String>,
    project: PathBuf,
    id: Arc<Mutex<Option<RecordingId>>>,
}

impl Sheet {
    /// Adds what the user knows about it.
    pub fn annotate(&mut self, annotations: &Annotations) -> Result<(), String> {
        let mut recording = (*self.recording).clone();
        annotations.apply(&mut recording)?;
        self.recording = Arc::new(recording);
        Ok(())
    }

    fn id(&self) -> Option<RecordingId> {
        *self.id.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Notebook {
    /// An empty one on a table, which saves to the project at `project`.
    pub fn of_table(path: &Path, options: &DataOptions, project: &Path) -> Result<Self, Error> {
        let loaded = load_table(path, options)?;
        let (name, recording, notes) = (file_name(path), Arc::new(loaded.recording), loaded.notes);
        let sheet = Sheet { name, recording, notes, project: project.to_owned(), id: Arc::default() };
        Ok(Self { hypotheses: Vec::new(), subject: Subject::Sheet(sheet) })
    }

    /// A recording of a project, with its hypotheses.
    pub fn of_recording(project: &Project, id: RecordingId) -> Result<Self, Error> {
        let stored = project.recordings()?.into_iter().find(|stored| stored.id == id);
        let sheet = Sheet {
            name: stored.map(|stored| stored.name).unwrap_or_default(),
            recording: Arc::new(project.recording(id, Parts::Everything)?),
            notes: Vec::new(),
            project: project.path().to_owned(),
            id: Arc::new(Mutex::new(Some(id))),
        };
        let hypotheses = project.hypotheses(id)?.into_iter().map(|(_, hypothesis)| hypothesis).collect();
        Ok(Self { hypotheses, subject: Subject::Sheet(sheet) })
    }

    /// The hypotheses of a study.
    pub fn of_study(study: Arc<Study>) -> Self {
        Self { hypotheses: study.hypotheses.clone(), subject: Subject::Study(study) }
    }

    /// What its subject is called.
    pub fn name(&self) -> &str {
        match &self.subject {
            Subject::Study(study) => &study.name,
            Subject::Sheet(sheet) => &sheet.name,
        }
    }

    /// Its place in its project, once it has one.
    pub fn item(&self) -> Option<Item> {
        match &self.subject {
            Subject::Study(study) => study.home.as_ref().map(|(_, item)| *item),
            Subject::Sheet(sheet) => sheet.id().map(Item::Recording),
        }
    }

    /// Which KPIs matter.
    pub fn rules(&self) -> KpiRules {
        match &self.subject {
            Subject::Study(study) => study.rules.clone(),
            Subject::Sheet(_) => KpiRules::default(),
        }
    }

    /// The runs that bounds are fitted to and hypotheses proposed from.
    pub fn baseline(&self) -> Result<Baseline, Error> {
        match &self.subject {
            Subject::Study(study) => Baseline::of_study(study),
            Subject::Sheet(sheet) => Ok(Baseline { runs: vec![(*sheet.recording).clone()], rules: self.rules() }),
        }
    }

    /// `wish`, with a number after it if a hypothesis has that name.
    pub fn free_name(&self, wish: &str) -> String {
        free_name(wish, &self.hypotheses)
    }

    /// Adds a hypothesis, with a number after its name if that is taken, and returns its position.
    pub fn add(&mut self, hypothesis: Hypothesis) -> usize {
        let name = free_name(&hypothesis.name, &self.hypotheses);
        self.hypotheses.push(Hypothesis { name, ..hypothesis });
        self.hypotheses.len() - 1
    }

    /// Writes it to its project. A study takes only what can be judged, and otherwise keeps what it had in its place.
    pub fn save(&self) -> Result<(), Error> {
        let mut written: Vec<Hypothesis> = Vec::new();
        for hypothesis in self.hypotheses.iter().filter(|hypothesis| !hypothesis.claim.trim().is_empty()) {
            written.push(Hypothesis { name: free_name(&hypothesis.name, &written), ..hypothesis.clone() });
        }
        match &self.subject {
            Subject::Sheet(sheet) if sheet.id().is_none() && written.is_empty() => Ok(()),
            Subject::Sheet(sheet) => {
                let project = Project::open(&sheet.project)?;
                let id = keep_recording(&project, &sheet.name, &sheet.recording, &written, sheet.id())?;
                *sheet.id.lock().unwrap_or_else(PoisonError::into_inner) = Some(id);
                Ok(())
            }
            Subject::Study(study) => save_to_study(study, written),
        }
    }
}

fn free_name(wish: &str, others: &[Hypothesis]) -> String {
    let wish = Some(wish.trim()).filter(|wish| !wish.is_empty()).unwrap_or(Hypothesis::UNNAMED);
    let mut names = (1..).map(|number| if number == 1 { wish.to_owned() } else { format!("{wish} {number}") });
    names.find(|name| others.iter().all(|other| other.name != *name)).unwrap_or_default()
}

fn save_to_study(study: &Study, written: Vec<Hypothesis>) -> Result<(), Error> {
    let Some((path, item)) = &study.home else { return Ok(()) };
    let mut study = Study::of_item(&Project::open(path)?, *item)?;
    let mut runs = Vec::new();
    for fault in 0..study.faults.len() {
        runs = study.runs(fault)?;
        if !runs.is_empty() {
            break;
        }
    }
    let is_sound = |hypothesis: &Hypothesis| {
        let fits = |claim: Claim| runs.iter().all(|run| verify(&claim, &run.recording, &Options::default()).is_ok());
        Claim::parse(&hypothesis.claim).is_ok_and(fits)
    };
    let earlier = |position: usize, name: &str| {
        let renamed = study.hypotheses.get(position).filter(|earlier| written.iter().all(|it| it.name != earlier.name));
        study.hypotheses.iter().find(|earlier| earlier.name == name).or(renamed)
    };
    let kept =
        written.iter().enumerate().filter_map(|(at, it)| if is_sound(it) { Some(it) } else { earlier(at, &it.name) });
    let kept = kept.cloned();
    study.hypotheses = kept.collect();
    study.save(&study.judge(false)?)
}
