//! Hypotheses that are being written, with the data that they are about.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use shakedown_definitions::{About, Hypothesis, KpiRules};
use shakedown_hypothesis::{Claim, Options, verify};
use shakedown_signals::Recording;
use shakedown_sources::{is_span_file, read_spans};
use shakedown_store::{Parts, Project, RecordingId};

use crate::merge::{free_name, merged_as_equals};
use crate::{Annotations, Baseline, DataOptions, Error, Item, Study, file_name, load_table};

/// Some hypotheses and their subject. A copy is cheap, and saves to the same place.
#[derive(Clone, Debug)]
pub struct Notebook {
    /// The hypotheses as they now stand, be they right or wrong.
    pub hypotheses: Vec<Hypothesis>,
    /// What they are judged on.
    pub subject: Subject,
    saved: Arc<Mutex<Saved>>,
}

/// What the project was last given, and where it put a sheet.
#[derive(Clone, Debug, Default)]
struct Saved {
    hypotheses: Vec<Hypothesis>,
    id: Option<RecordingId>,
}

/// What hypotheses are judged on.
#[derive(Clone, Debug)]
pub enum Subject {
    /// Every run of an experiment or comparison.
    Study(Arc<Study>),
    /// One recording.
    Sheet(Sheet),
}

/// A recording that stands alone. A project keeps that of a table from its first hypothesis or mark on.
#[derive(Clone, Debug)]
pub struct Sheet {
    /// What the user calls it.
    pub name: String,
    /// Its content.
    pub recording: Arc<Recording>,
    /// How it is to be read.
    pub about: About,
    project: PathBuf,
}

impl Sheet {
    /// Adds what the user knows about it.
    pub fn annotate(&mut self, annotations: &Annotations) -> Result<(), String> {
        let mut recording = (*self.recording).clone();
        annotations.apply(&mut recording)?;
        self.recording = Arc::new(recording);
        Ok(())
    }
}

impl Notebook {
    fn new(subject: Subject, hypotheses: Vec<Hypothesis>, id: Option<RecordingId>) -> Self {
        Self { saved: Arc::new(Mutex::new(Saved { hypotheses: hypotheses.clone(), id })), hypotheses, subject }
    }

    fn saved(&self) -> MutexGuard<'_, Saved> {
        self.saved.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// One on a table or a file of spans, which saves to the project at `project`: the one that is there for this very data, or a new one.
    pub fn of_table(path: &Path, options: &DataOptions, project: &Path) -> Result<Self, Error> {
        let loaded = if is_span_file(path) { read_spans(path)? } else { load_table(path, options)? };
        let (name, home) = (file_name(path), Project::open(project)?);
        for stored in
            home.recordings()?.into_iter().rev().filter(|it| it.name == name && it.extent == loaded.recording.extent())
        {
            let bare = |recording: &Recording| {
                recording.series.iter().map(|it| it.clone().with_unit(None)).collect::<Vec<_>>()
            };
            if stored.kpis > 0 && bare(&home.recording(stored.id, Parts::Kpis)?) == bare(&loaded.recording) {
                return Self::of_recording(&home, stored.id);
            }
        }
        let (recording, about) = (Arc::new(loaded.recording), About { notes: loaded.notes, ..About::default() });
        let sheet = Sheet { name, recording, about, project: project.to_owned() };
        Ok(Self::new(Subject::Sheet(sheet), Vec::new(), None))
    }

    /// A recording of a project, with its hypotheses.
    pub fn of_recording(project: &Project, id: RecordingId) -> Result<Self, Error> {
        let stored = project.recordings()?.into_iter().find(|stored| stored.id == id);
        let stored = stored.ok_or_else(|| Error::in_file(project.path(), "the recording is no longer there"))?;
        let recording = Arc::new(project.recording(id, Parts::Everything)?);
        let sheet = Sheet { name: stored.name, recording, about: stored.about, project: project.path().to_owned() };
        Ok(Self::new(Subject::Sheet(sheet), stored.hypotheses, Some(id)))
    }

    /// The hypotheses of a study.
    pub fn of_study(study: Arc<Study>) -> Self {
        Self::new(Subject::Study(study.clone()), study.hypotheses.clone(), None)
    }

    /// Whether the two are states of one notebook.
    pub fn is_copy_of(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.saved, &other.saved)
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
            Subject::Sheet(_) => self.saved().id.map(Item::Recording),
        }
    }

    /// Which KPIs matter.
    pub fn rules(&self) -> KpiRules {
        match &self.subject {
            Subject::Study(study) => study.rules.clone(),
            Subject::Sheet(sheet) => sheet.about.rules.clone(),
        }
    }

    /// The runs that bounds are fitted to and hypotheses proposed from.
    pub fn baseline(&self) -> Result<Baseline, Error> {
        match &self.subject {
            Subject::Study(study) => Baseline::of_study(study),
            Subject::Sheet(Sheet { recording, .. }) => {
                let run =
                    Recording { events: recording.events.clone(), ..Recording::of_series(recording.series.clone()) };
                Ok(Baseline { runs: vec![run], rules: self.rules() })
            }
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
        let Saved { hypotheses: base, mut id } = self.saved().clone();
        match (&self.subject, id) {
            (Subject::Sheet(sheet), None) if written.is_empty() && sheet.recording.events.is_empty() => {}
            (Subject::Sheet(Sheet { name, recording, about, project }), None) => {
                id = Some(Project::open(project)?.add_recording(name, recording, about, &written)?);
            }
            (Subject::Sheet(Sheet { recording, about, project, .. }), Some(id)) => {
                let merge = |theirs: &mut Vec<_>| *theirs = merged_as_equals(&base, &written, theirs);
                Project::open(project)?.update_recording(id, recording, about, merge)?;
            }
            (Subject::Study(study), _) => {
                written = judgeable(study, &written, &base)?;
                let study = study.revised(|_, theirs| *theirs = merged_as_equals(&base, &written, theirs))?;
                self.saved().hypotheses.clone_from(&written);
                study.save(&study.judge(false)?)?;
            }
        }
        *self.saved() = Saved { hypotheses: written, id };
        Ok(())
    }
}

/// `written`, with each that some run of `study` cannot judge replaced by what `base` had in its place.
fn judgeable(study: &Study, written: &[Hypothesis], base: &[Hypothesis]) -> Result<Vec<Hypothesis>, Error> {
    let mut claims: Vec<Option<Claim>> =
        written.iter().map(|hypothesis| Claim::parse(&hypothesis.claim).ok()).collect();
    for fault in 0..study.faults.len() {
        for run in study.runs(fault)? {
            for claim in &mut claims {
                claim.take_if(|claim| verify(claim, &run.recording, &Options::default()).is_err());
            }
        }
    }
    let earlier = |position: usize| {
        let renamed = base.get(position).filter(|earlier| written.iter().all(|it| it.name != earlier.name));
        base.iter().find(|earlier| earlier.name == written[position].name).or(renamed)
    };
    Ok((0..written.len()).filter_map(|at| claims[at].as_ref().map(|_| &written[at]).or(earlier(at))).cloned().collect())
}
