//! What a source must and must not say. Above all it holds no secret, so it is checked before it is saved.

use std::collections::BTreeSet;
use std::time::Duration;

use shakedown_signals::names;

use super::{Secret, Source, Telemetry};
use crate::DefinitionError;

/// Words that mark a header or a URL's parameter as one that carries a secret: alone, and also within another word.
const SECRET_WORDS: [&str; 4] = ["key", "p", "sig", "jwt"];
const SECRET_STEMS: [&str; 11] =
    ["apikey", "assertion", "auth", "cookie", "credential", "pass", "pwd", "secret", "session", "signature", "token"];

/// Whether a header, a parameter or a variable of this name is taken to hold a secret.
pub fn is_secret(name: &str) -> bool {
    let is_telling =
        |word: &String| SECRET_WORDS.contains(&word.as_str()) || SECRET_STEMS.iter().any(|stem| word.contains(stem));
    names::words(name).iter().any(is_telling)
}

impl Telemetry {
    /// Checks every source, and that names are used once.
    pub fn validate(&self) -> Result<(), DefinitionError> {
        let (mut sources, mut others) = (BTreeSet::new(), BTreeSet::new());
        for source in &self.sources {
            source.check().map_err(|problem| DefinitionError(format!("source {:?}: {problem}", source.name)))?;
            if !sources.insert(source.name.to_lowercase()) {
                return Err(DefinitionError(format!("two sources are called {:?}", source.name)));
            }
        }
        let mut all = self.services.0.iter().flat_map(|(service, names)| names.iter().filter(move |it| *it != service));
        match all.find(|name| !others.insert(*name) || self.services.0.contains_key(*name)) {
            Some(name) => Err(DefinitionError(format!("services: {name:?} stands for two services"))),
            None => Ok(()),
        }
    }
}

impl Source {
    /// Checks all that can be told without asking the server. No message repeats what may be a secret.
    pub fn check(&self) -> Result<(), String> {
        let require = |is_met: bool, problem: &str| if is_met { Ok(()) } else { Err(problem.to_owned()) };
        require(!self.name.trim().is_empty(), "it needs a name")?;
        require(self.kind.is_cluster() || !self.address.trim().is_empty(), "it needs an address")?;
        if !self.kind.is_file() {
            let (place, parameters) = self.address.split_once('?').unwrap_or((&self.address, ""));
            let has_secret = parameters.split('&').filter_map(|pair| pair.split('=').next()).any(is_secret);
            require(!place.contains('@') && !has_secret, "its URL holds a login: give that as a token or a password")?;
            // What follows the colon may be a password that is still being typed.
            let port = self.origin().rsplit(['/', ']']).next().and_then(|host| Some(host.split_once(':')?.1));
            require(port.is_none_or(|port| port.parse::<u16>().is_ok()), "its URL has a port that is no number")?;
        }
        require(self.kind.is_influxdb() || self.database.is_empty(), "only InfluxDB has a database")?;
        require(self.kind.has_kpis() || self.kpis.is_empty(), "this kind of source has no KPIs")?;
        let timeouts = Duration::from_millis(100)..=Duration::from_secs(3_600);
        require(timeouts.contains(&self.timeout), "its timeout must be from 100ms to 1h")?;
        require(self.access.key.is_none() || self.access.certificate.is_some(), "a key needs its certificate")?;
        for header in &self.access.headers {
            let is_name = !header.name.is_empty()
                && header.name.chars().all(|it| it.is_ascii_alphanumeric() || "-_.".contains(it));
            require(is_name, "a header's name is made of letters, digits and hyphens")?;
            let problem = format!(
                "the header {} carries a secret: take its value from a variable, a file or a command",
                header.name
            );
            require(header.value.is_empty() || !(is_secret(&header.name) || header.secret.is_some()), &problem)?;
        }
        for secret in self.access.secrets() {
            let is_fine = if let Secret::Variable(name) = secret { Secret::can_name_a_variable(name) } else { true };
            require(
                is_fine,
                "give the name of the variable that holds the secret, such as PROMETHEUS_TOKEN, not its value",
            )?;
        }
        require(self.kpis.len() <= 1_000, "it has more than 1,000 queries")?;
        let mut names = BTreeSet::new();
        for kpi in &self.kpis {
            require(!kpi.name.trim().is_empty(), "each KPI needs a name")?;
            require(!kpi.query.trim().is_empty(), &format!("the KPI {:?} needs a query", kpi.name))?;
            require(names.insert(kpi.name.to_lowercase()), &format!("two KPIs are called {:?}", kpi.name))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::{Header, Hidden, Login, SourceKind};

    #[test]
    fn a_secret_in_a_url_or_header_is_refused_and_not_repeated() {
        let header = |name: &str| {
            let mut source = Source::new(SourceKind::Loki, "http://loki");
            source.access.headers.push(Header { name: name.to_owned(), value: "hunter2".to_owned(), secret: None });
            source
        };
        let urls = [
            "https://me:hunter2@host/",
            "me:hunter2@host",
            "http://host/?u=me&p=hunter2",
            "https://me:hunter2",
            "https://me:1/hunter2@host",
            "http://host?accesstoken=hunter2",
        ];
        for source in urls
            .map(|url| Source::new(SourceKind::Loki, url))
            .into_iter()
            .chain(["Cookie", "X-API-Key", "X-APIToken"].map(header))
        {
            assert!(!source.check().unwrap_err().contains("hunter2"));
        }
        assert_eq!(header("X-Scope-OrgID").check(), Ok(()));
    }

    #[test]
    fn a_token_in_place_of_its_variable_s_name_is_refused() {
        let is_accepted = |name: &str| {
            let mut source = Source::new(SourceKind::Loki, "http://[::1]:3100");
            source.access.login = Login::Token { token: Secret::Variable(name.to_owned()) };
            source.check().is_ok()
        };
        assert!(["TOKEN", "grafana_token_2", "K8S_PROMETHEUS_BEARER_TOKEN"].into_iter().all(is_accepted));
        assert!(
            !["AKIA1234567890ABCDEF", "glsa_x8Kq2mPz71LwT0aB_5e1f", "eyJhbGci.eyJzdWIi"].into_iter().any(is_accepted)
        );
    }

    #[test]
    fn a_secret_written_into_toml_is_not_repeated() {
        for access in ["login = { kind = 'token', token = 'hunter2' }", "login = 'hunter2'", "header = ['hunter2']"] {
            let text = format!("[[source]]\nname = 'a'\nkind = 'loki'\naddress = 'http://a'\naccess.{access}");
            let message = Telemetry::from_toml(&text, &[]).unwrap_err().to_string();
            assert!(message.starts_with("line 5") && !message.contains("hunter2"), "{message}");
        }
    }

    #[test]
    fn a_typed_secret_is_neither_written_nor_printed() {
        let mut source = Source::new(SourceKind::Prometheus, "http://host");
        let login = |text: &str| Login::Token { token: Secret::Typed(Hidden { text: text.to_owned() }) };
        source.access.login = login("hunter2");
        let telemetry = Telemetry { sources: vec![source], ..Telemetry::default() };
        let text = telemetry.to_toml().unwrap();
        assert!(!format!("{text}{telemetry:?}").contains("hunter2"));
        assert_eq!(Telemetry::from_toml(&text, &[]).unwrap().sources[0].access.login, login(""));
    }
}
