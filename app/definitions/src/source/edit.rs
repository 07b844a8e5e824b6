//! Changes to sources that keep them consistent.

use std::path::Path;

use shakedown_signals::names;

use super::{Access, KpiQuery, Login, Secret, Source, SourceKind, Telemetry};

impl Telemetry {
    /// `wish`, with a number after it if a source has that name.
    pub fn free_name(&self, wish: &str) -> String {
        names::free(wish, " ", |name| self.sources.iter().any(|source| source.name.eq_ignore_ascii_case(name)))
    }

    /// Makes the source at `position` another kind, without what that has no use for. A name that it was given follows.
    pub fn change_kind(&mut self, position: usize, kind: SourceKind) {
        let (name, source) = (self.free_name(kind.title()), &mut self.sources[position]);
        if source.name.strip_prefix(source.kind.title()).is_some_and(|rest| rest.trim().chars().all(char::is_numeric)) {
            source.name = name;
        }
        source.change_kind(kind);
    }

    /// What can be saved: each source that is valid, and in place of one that is not, its state in `earlier`.
    pub fn valid_part(&self, earlier: &Self) -> Self {
        let mut valid = Self { services: self.services.clone(), sources: Vec::new() };
        if valid.validate().is_err() {
            valid.services.clone_from(&earlier.services);
        }
        for (position, source) in self.sources.iter().enumerate() {
            let renamed = earlier.sources.get(position).filter(|it| self.sources.iter().all(|now| now.name != it.name));
            let before = earlier.sources.iter().find(|it| it.name == source.name).or(renamed);
            let source = &source.without_blank_queries();
            if let Some(source) = Some(source).filter(|source| source.check().is_ok()).or(before) {
                valid.sources.push(Source { name: valid.free_name(&source.name), ..source.clone() });
            }
        }
        valid
    }

    /// Makes the changes that led from `base` to `edited`, and leaves alone whatever else others have changed.
    pub fn apply_edit(&mut self, base: &Self, edited: &Self) {
        let is_in = |all: &Self, name: &str| all.sources.iter().any(|source| source.name == name);
        self.sources.retain(|source| !is_in(base, &source.name) || is_in(edited, &source.name));
        for source in edited.sources.iter().filter(|source| !base.sources.contains(source)) {
            match self.sources.iter_mut().find(|known| known.name.eq_ignore_ascii_case(&source.name)) {
                Some(known) => known.clone_from(source),
                None => self.sources.push(source.clone()),
            }
        }
        let names = base.services.0.values().chain(edited.services.0.values()).flatten();
        for name in names.filter(|name| base.services.given(name) != edited.services.given(name)) {
            self.services.set(name, edited.services.given(name).unwrap_or_default());
        }
    }
}

impl Source {
    fn change_kind(&mut self, kind: SourceKind) {
        let speaks_promql = |kind| matches!(kind, SourceKind::Prometheus | SourceKind::Scrape);
        if !(speaks_promql(kind) && speaks_promql(self.kind)) {
            self.kpis.clear();
        }
        if kind.is_cluster() || kind.is_file() != self.kind.is_file() {
            (self.address, self.access) = Default::default();
        }
        (self.database, self.organisation, self.selector, self.service) = Default::default();
        self.kind = kind;
    }

    /// It without the queries that are still to be written.
    pub fn without_blank_queries(&self) -> Self {
        Self { kpis: self.kpis.iter().filter(|kpi| !kpi.query.trim().is_empty()).cloned().collect(), ..self.clone() }
    }

    /// `wish`, with a number after it if a query has that name.
    pub fn free_query_name(&self, wish: &str) -> String {
        names::free(wish, "_", |name| self.kpis.iter().any(|kpi| kpi.name.eq_ignore_ascii_case(name)))
    }

    /// Adds those of `queries` that it does not ask yet, and returns how many they are.
    pub fn add_queries(&mut self, queries: Vec<KpiQuery>) -> usize {
        let before = self.kpis.len();
        for query in queries {
            if self.kpis.iter().all(|known| known.query != query.query) {
                self.kpis.push(KpiQuery { name: self.free_query_name(&query.name), ..query });
            }
        }
        self.kpis.len() - before
    }

    /// Makes each of its relative paths count from `folder`.
    pub fn anchor(&mut self, folder: &Path) {
        if self.kind.is_file() {
            self.address = folder.join(&self.address).display().to_string();
        }
        self.cluster.kubeconfig.iter_mut().for_each(|path| *path = folder.join(&*path));
        self.access.anchor(folder);
    }
}

impl Access {
    /// Makes each of its relative paths count from `folder`.
    pub fn anchor(&mut self, folder: &Path) {
        let Self { login, ca, certificate, key, headers, .. } = self;
        let of_login = match login {
            Login::None => None,
            Login::Token { token: secret } | Login::Basic { password: secret, .. } => Some(secret),
        };
        let secrets = headers.iter_mut().filter_map(|header| header.secret.as_mut()).chain(of_login);
        let files = secrets.filter_map(|secret| if let Secret::File(path) = secret { Some(path) } else { None });
        for path in [ca, certificate, key].into_iter().flatten().chain(files) {
            *path = folder.join(&*path);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn telemetry(sources: &[(&str, &str)]) -> Telemetry {
        let source =
            |&(name, url): &(&str, &str)| Source { name: name.to_owned(), ..Source::new(SourceKind::Loki, url) };
        Telemetry { sources: sources.iter().map(source).collect(), ..Telemetry::default() }
    }

    #[test]
    fn a_source_with_a_secret_in_its_url_keeps_its_earlier_state_and_others_changes_stay() {
        let base = telemetry(&[("a", "http://a"), ("b", "http://b")]);
        let edited = telemetry(&[("a", "http://me:secret@a"), ("c", "http://c"), ("d", "")]).valid_part(&base);
        let mut stored = telemetry(&[("a", "http://moved"), ("b", "http://b"), ("theirs", "http://t")]);
        stored.apply_edit(&base, &edited);
        assert_eq!(stored, telemetry(&[("a", "http://moved"), ("theirs", "http://t"), ("c", "http://c")]));
    }
}
