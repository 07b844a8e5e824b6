//! Leads a game day, and keeps its minutes as a recording.

use std::time::Duration;

use shakedown_definitions::About;
use shakedown_experiment::{Cue, News, lead};
use shakedown_signals::{Recording, Time};
use shakedown_store::{Project, RecordingId};
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};

use crate::guard::guard_of;
use crate::target::{Reached, act};
use crate::{Cancel, Error, Launch};

/// How long a fault of a game day holds if nobody ends it.
pub const USUAL_FAULT_LIMIT: Duration = Duration::from_secs(15 * 60);

/// Hands cues to a game day, which ends when this is dropped.
pub struct Baton(UnboundedSender<Cue>);

/// The other end of a [`Baton`].
pub struct Cues(UnboundedReceiver<Cue>);

impl Baton {
    /// Both ends.
    pub fn new() -> (Self, Cues) {
        let (sender, receiver) = mpsc::unbounded_channel();
        (Self(sender), Cues(receiver))
    }

    /// Asks for something. After the end of the day, nothing comes of it.
    pub fn cue(&self, cue: Cue) {
        self.0.send(cue).ok();
    }
}

/// What a game day has left.
#[derive(Clone, Debug, Default)]
pub struct GameDay {
    /// What was recorded, with an event for each fault and note.
    pub recording: Recording,
    /// Its place in the project, if there is one.
    pub id: Option<RecordingId>,
    /// Why it ended early, or what it could not undo.
    pub failure: Option<String>,
}

enum Message {
    News(News),
    Minutes(Box<Recording>),
}

impl Launch {
    /// Leads the game day that [`Launch::inspect_game_day`] has checked. Each note is in `project` as soon as it is made.
    pub fn lead(
        &self,
        project: Option<&Project>,
        cues: Cues,
        cancel: &Cancel,
        mut report: impl FnMut(News),
    ) -> Result<GameDay, Error> {
        self.may_start()?;
        let (experiment, mut day) = (&self.experiment, GameDay::default());
        let guard = guard_of(experiment)?;
        let name = format!("Game day: {}, {}", experiment.name, Time::from_secs(Time::now().seconds() as i64));
        let about = About { rules: experiment.kpi_rules(), ..About::default() };
        let work = async |send: &dyn Fn(Message)| {
            let rig = Reached::for_acting(experiment, &self.journals).await?;
            let (tell, keep) = (|news| send(Message::News(news)), |it| send(Message::Minutes(Box::new(it))));
            Ok(lead(&rig, experiment, guard.as_deref(), (cues.0, cancel), &tell, &keep).await?)
        };
        let outcome = act(cancel, work, |message| {
            match message {
                Message::News(news) => report(news),
                Message::Minutes(recording) => {
                    day.recording = *recording;
                    if let Some(project) = project {
                        let id = project.add_recording(&name, &day.recording, &about, &experiment.hypotheses)?;
                        day.id.replace(id).map(|earlier| project.remove_recording(earlier)).transpose()?;
                    }
                }
            }
            Ok(())
        });
        match outcome {
            Err(error) if day.recording == Recording::default() => Err(error),
            outcome => Ok(GameDay { failure: outcome.err().map(|error| error.to_string()), ..day }),
        }
    }
}
