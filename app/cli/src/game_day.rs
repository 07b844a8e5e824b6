//! `shakedown game-day`

use std::io::BufRead;
use std::time::Duration;

use clap::Args;
use serde_json::json;
use shakedown_workbench::signals::{EventKind, duration, names};
use shakedown_workbench::{Baton, Cancel, Cue, Error, Journals, Launch, Tone, USUAL_FAULT_LIMIT, menu};

use crate::arguments::{ProjectArgument, step};
use crate::launch::{LaunchArguments, checklist, log_line};
use crate::output::{Output, remark, table};
use crate::signal;

const HELP: &str = "Type: start N, end N, stop (ends them all), note TEXT, finish.";

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    launch: LaunchArguments,
    /// How long a fault holds if nobody ends it, unless its own duration is longer
    #[arg(long, value_name = "DURATION", value_parser = step, default_value = duration::format(USUAL_FAULT_LIMIT).leak() as &str)]
    limit: Duration,
    #[command(flatten)]
    project: ProjectArgument,
}

impl Arguments {
    pub fn run(self, output: Output) -> Result<Tone, Error> {
        self.project.foresee()?;
        let launch = self.launch.check(|experiment| {
            Launch::inspect_game_day(experiment, self.limit, &Journals::default(), &Cancel::default())
        })?;
        let heading = format!("{}: a game day on {}.", launch.experiment.name, launch.site());
        let preview = [vec![heading.clone()], checklist(&launch)].concat();
        if self.launch.dry_run {
            output.print(&launch.checklist, || preview)?;
            return launch.may_start().map(|()| Tone::Good).map_err(|error| self.launch.blame(error));
        }
        self.launch.confirm(&launch, &preview)?;
        let (project, cancel, (baton, cues)) = (self.project.open()?, signal::cancel()?, Baton::new());
        let menu = Menu { names: menu(&launch.experiment).into_iter().map(|act| act.name).collect() };
        remark(&menu.lines().join("\n"));
        // Nothing can interrupt a read of the terminal, so this thread is left to end with the process.
        std::thread::spawn(move || menu.listen(&baton));
        let day =
            launch.lead(project.as_ref(), cues, &cancel, |news| log_line(&news).iter().for_each(|it| remark(it)))?;
        let events: Vec<_> = day.recording.events.iter().filter(|event| event.kind != EventKind::Running).collect();
        output.print(&json!({"events": events}), || {
            let rows = events.iter().map(|event| {
                let length = Duration::from_secs_f64(event.interval.duration().as_secs_f64().round());
                let held = (event.kind == EventKind::Fault).then(|| format!(", for {}", duration::format(length)));
                vec![event.interval.start.of_day(), format!("{}{}", event.name, held.unwrap_or_default())]
            });
            [vec![heading], table("  ", &rows.collect::<Vec<_>>())].concat()
        })?;
        day.failure.map_or(Ok(Tone::Good), |failure| Err(Error::Refused(failure)))
    }
}

/// The names of what can be started.
struct Menu {
    names: Vec<String>,
}

impl Menu {
    fn lines(&self) -> Vec<String> {
        self.names
            .iter()
            .zip(1..)
            .map(|(name, number)| format!("  {number}  {name}"))
            .chain([HELP.to_owned()])
            .collect()
    }

    /// Passes each line on as a cue, until `finish` or the end of the input.
    fn listen(&self, baton: &Baton) {
        for line in std::io::stdin().lock().split(b'\n').map_while(Result::ok) {
            let line = String::from_utf8_lossy(&line);
            let (verb, rest) = line.trim().split_once(' ').unwrap_or((line.trim(), ""));
            let cue = match (verb.to_lowercase().as_str(), rest.trim()) {
                ("", _) => continue,
                ("finish" | "quit" | "exit", "") => return,
                ("stop", "") => Ok(Cue::EndAll),
                ("note", words) if !words.is_empty() => Ok(Cue::Note(words.to_owned())),
                ("start", which) => self.find(which).map(Cue::Start),
                ("end" | "stop", which) => self.find(which).map(Cue::End),
                _ => Err(self.lines().join("\n")),
            };
            cue.map_or_else(|problem| remark(&problem), |cue| baton.cue(cue));
        }
    }

    fn find(&self, which: &str) -> Result<usize, String> {
        match which.parse::<usize>() {
            Ok(number) if (1..=self.names.len()).contains(&number) => Ok(number - 1),
            _ => names::find("fault", which, self.names.iter().map(String::as_str)).map_err(|error| error.to_string()),
        }
    }
}
