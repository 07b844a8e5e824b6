//! The ways to deploy a version, filled in with what the target runs now.

use shakedown_definitions::{Command, Deploy, TargetKind};
use shakedown_shop::Change;
use shakedown_signals::text;

use super::Scene;
use crate::Demo;

impl Scene<'_> {
    /// One step of each kind that the target can take, the likeliest first.
    pub fn deploys(self) -> Vec<Deploy> {
        let target = &self.experiment.target;
        let command = Deploy::Command { run: Command::default(), undo: Command::default() };
        match target.kind {
            TargetKind::Shop => vec![Deploy::Shop { change: Demo::default().change.code().to_owned(), size: 1.0 }],
            TargetKind::Kubernetes => {
                let (release, chart, version, values, set) = Default::default();
                let service = self.services().into_iter().next().unwrap_or_default();
                let image = Deploy::Image { image: self.image(&service).unwrap_or_default().to_owned(), service };
                let helm = Deploy::Helm { release, chart, version, values, set };
                vec![image, Deploy::Manifest { path: Default::default() }, helm, command]
            }
            TargetKind::Hosts | TargetKind::Local => {
                let own = target.services.iter().find(|service| !service.process.run.is_empty());
                let process = own.map(|it| Deploy::Process { service: it.name.clone(), run: it.process.run.clone() });
                process.into_iter().chain([command]).collect()
            }
        }
    }
}

impl<'a> Scene<'a> {
    /// The image that a service was seen to run.
    pub fn image(self, service: &str) -> Option<&'a str> {
        let (wanted, all) =
            (self.experiment.target.service(service).pods.container, &self.workload(service)?.containers);
        let named = |name: &str| all.iter().find(|container| container.0 == name);
        named(&wanted).or_else(|| named(service)).or(all.first()).map(|(_, image)| image.as_str())
    }
}

/// What a kind of deploy is called.
pub fn deploy_title(step: Option<&Deploy>) -> &'static str {
    match step {
        None => "The target as it is",
        Some(Deploy::Shop { .. }) => "A change to the shop",
        Some(Deploy::Image { .. }) => "An image",
        Some(Deploy::Manifest { .. }) => "A manifest",
        Some(Deploy::Helm { .. }) => "A Helm chart",
        Some(Deploy::Process { .. }) => "Another process",
        Some(Deploy::Command { .. }) => "A command",
    }
}

/// What a deploy does, in a line.
pub fn deploy_text(step: Option<&Deploy>) -> String {
    match step {
        None => "Whatever the target runs at the launch".to_owned(),
        Some(Deploy::Shop { change, size }) => {
            let title = change.parse::<Change>().map_or("", Change::title);
            format!("{change} at size {}: {title}", text::number(*size))
        }
        Some(Deploy::Image { service, image }) => format!("{service} runs {image}"),
        Some(Deploy::Manifest { path }) => format!("The objects of {}", path.display()),
        Some(Deploy::Helm { release, chart, version, .. }) => {
            format!("The release {release} of {chart} {version}").trim_end().to_owned()
        }
        Some(Deploy::Process { service, run }) => format!("{service} runs as: {run}"),
        Some(Deploy::Command { run, .. }) => format!("Deployed by: {run}"),
    }
}
