//! An experiment that is kept in a project while it is set up.

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use shakedown_definitions::source::{Access, Header, Source, SourceKind};
use shakedown_definitions::{Experiment, Request, Workload};
use shakedown_signals::names;
use shakedown_store::{ExperimentId, Project};

use crate::Error;

/// The place of a draft in its project. Copies share it, so saves that wait in a queue make one draft.
#[derive(Clone, Debug, Default)]
pub struct Draft(Arc<Mutex<Option<ExperimentId>>>);

impl Draft {
    /// Of a stored experiment, or of one that has no place yet.
    pub fn at(id: Option<ExperimentId>) -> Self {
        Self(Arc::new(Mutex::new(id)))
    }

    /// `wish`, with a number after it if an experiment of `project` has that name.
    pub fn free_name(project: &Project, wish: &str) -> Result<String, Error> {
        let all = project.experiments()?;
        Ok(names::free(wish, " ", |name| all.iter().any(|stored| stored.definition.name == name)))
    }

    /// Where it is, once it was saved.
    pub fn id(&self) -> Option<ExperimentId> {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Keeps `experiment`. If the one in its place was launched meanwhile, that stays and this becomes a new draft.
    pub fn save(&self, project: &Path, experiment: &Experiment) -> Result<(), Error> {
        let id = Project::open(project)?.save_draft(self.id(), &storable(experiment))?;
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = Some(id);
        Ok(())
    }
}

/// `experiment` without whatever may be a secret in the wrong place. One that has no problems stays as it is.
pub fn storable(experiment: &Experiment) -> Experiment {
    let mut copy = experiment.clone();
    let Workload { url, master, access, expired, requests, .. } = &mut copy.workload;
    let of_services = copy
        .target
        .services
        .iter_mut()
        .flat_map(|service| service.toxiproxy.iter_mut().map(|it| &mut it.url).chain([&mut service.process.ready]));
    of_services.chain([url, master]).filter(|url| check_url(url).is_err()).for_each(String::clear);
    let proxies = copy.target.services.iter_mut().filter_map(|service| service.proxy.as_mut());
    proxies
        .flat_map(|it| [&mut it.listen, &mut it.upstream])
        .filter(|it| check_url(it).is_err())
        .for_each(String::clear);
    for Request { path, .. } in requests {
        let (before, query) = path.split_once('?').unwrap_or((path, ""));
        if before.contains("://") || check_url(&format!("host?{query}")).is_err() {
            path.clear();
        }
    }
    let is_sound = |access| Source { access, ..Source::new(SourceKind::Scrape, "host") }.check().is_ok();
    let is_sound_header = |header: &Header| is_sound(Access { headers: vec![header.clone()], ..Access::default() });
    // A lapsed token is no secret.
    expired.retain(|header| header.secret.is_none() || is_sound_header(header));
    access.headers.retain(is_sound_header);
    if !is_sound(Access { login: access.login.clone(), ..Access::default() }) {
        access.login = Default::default();
    }
    copy
}

/// A source's rules on secrets hold for every URL.
pub(super) fn check_url(url: &str) -> Result<(), String> {
    if url.trim().is_empty() { Ok(()) } else { Source::new(SourceKind::Scrape, url).check() }
}
