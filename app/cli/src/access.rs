//! The options that say how to get into a server. They name where a secret is, and never take one.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use shakedown_workbench::Error;
use shakedown_workbench::definitions::source::{Header, Login, Route, Secret, Source};
use shakedown_workbench::signals::duration;

use crate::arguments::ClusterArguments;

#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "Ways in")]
pub struct AccessArguments {
    /// The environment variable that holds a token
    #[arg(long, value_name = "VARIABLE", group = "login")]
    token_variable: Option<String>,
    /// A command that prints a token; it is run again when the token expires
    #[arg(long, value_name = "COMMAND", group = "login")]
    token_command: Option<String>,
    /// A file that holds a token
    #[arg(long, value_name = "FILE", group = "login")]
    token_file: Option<PathBuf>,
    /// The user, for basic authentication
    #[arg(long, value_name = "NAME", group = "login", requires = "password_variable")]
    user: Option<String>,
    /// The environment variable that holds the user's password
    #[arg(long, value_name = "VARIABLE", requires = "user")]
    password_variable: Option<String>,
    /// A PEM file of authorities to trust besides the system's
    #[arg(long, value_name = "FILE")]
    ca: Option<PathBuf>,
    /// A PEM file with the client's certificate
    #[arg(long, value_name = "FILE")]
    certificate: Option<PathBuf>,
    /// A PEM file with its key, unless that is in the certificate's file
    #[arg(long, value_name = "FILE", requires = "certificate")]
    key: Option<PathBuf>,
    /// A header for every request, whose value is no secret
    #[arg(long, value_name = "NAME=VALUE")]
    header: Vec<String>,
    /// A header whose value is in an environment variable
    #[arg(long, value_name = "NAME=VARIABLE")]
    header_variable: Vec<String>,
    /// The URL is Grafana's: go through its data source of this name or UID, or its default one
    #[arg(long, value_name = "DATA_SOURCE", num_args = 0..=1, default_missing_value = "", group = "route")]
    grafana: Option<String>,
    /// The URL names a service in Kubernetes, as in http://prometheus.monitoring:9090
    #[arg(long, group = "route")]
    port_forward: bool,
    #[command(flatten)]
    cluster: ClusterArguments,
    /// The database of InfluxDB 1, or the bucket of InfluxDB 2
    #[arg(long, value_name = "NAME", visible_alias = "bucket")]
    database: Option<String>,
    /// The organisation of InfluxDB 2
    #[arg(long, value_name = "NAME", visible_alias = "org")]
    organisation: Option<String>,
    /// How long one request may take [default: 60s]
    #[arg(long, value_name = "DURATION", value_parser = duration::parse)]
    timeout: Option<Duration>,
}

impl AccessArguments {
    /// Puts what was given in place of what each of the `sources` says, wherever it has a meaning, and checks them.
    pub fn apply(&self, sources: &mut [Source]) -> Result<(), Error> {
        if sources.is_empty() && *self != Self::default() {
            return Err(Error::Refused("the options for ways in need a source, such as --prometheus URL".to_owned()));
        }
        let (login, headers) = (self.login(), self.headers()?);
        let mut servers = sources.iter().filter(|source| is_server(source)).map(Source::origin);
        let first = servers.next();
        if (login.is_some() || !self.header_variable.is_empty()) && servers.any(|other| Some(other) != first) {
            let cause = "one server's secret would go to another too: give each its own login in --sources FILE";
            return Err(Error::Refused(cause.to_owned()));
        }
        for source in sources {
            set(&mut source.timeout, self.timeout);
            if is_server(source) {
                let access = &mut source.access;
                let grafana = self.grafana.clone().map(|data_source| Route::Grafana { data_source });
                set(&mut access.route, grafana.or(self.port_forward.then_some(Route::PortForward)));
                set(&mut access.login, login.clone());
                set(&mut access.ca, self.ca.clone().map(Some));
                set(&mut access.key, self.certificate.as_ref().map(|_| self.key.clone()));
                set(&mut access.certificate, self.certificate.clone().map(Some));
                access.headers.retain(|old| !headers.iter().any(|new| new.name.eq_ignore_ascii_case(&old.name)));
                access.headers.extend(headers.iter().cloned());
            }
            if source.kind.is_cluster() || source.access.route == Route::PortForward {
                set(&mut source.cluster.kubeconfig, self.cluster.kubeconfig.clone().map(Some));
                set(&mut source.cluster.context, self.cluster.context.clone());
                set(&mut source.cluster.namespace, self.cluster.namespace.clone());
            }
            if source.kind.is_influxdb() {
                set(&mut source.database, self.database.clone());
                set(&mut source.organisation, self.organisation.clone());
            }
            source.check().map_err(|problem| Error::Refused(format!("{}: {problem}", source.name)))?;
        }
        Ok(())
    }

    fn login(&self) -> Option<Login> {
        let token = (self.token_variable.clone().map(Secret::Variable))
            .or(self.token_command.clone().map(Secret::Command))
            .or(self.token_file.clone().map(Secret::File));
        let basic = self.user.clone().zip(self.password_variable.clone().map(Secret::Variable));
        token.map(|token| Login::Token { token }).or(basic.map(|(user, password)| Login::Basic { user, password }))
    }

    /// These are not left to clap, whose errors repeat the value.
    fn headers(&self) -> Result<Vec<Header>, Error> {
        let read = |text: &String, is_secret: bool| {
            let parts = text.split_once(['=', ':']).map(|(name, rest)| (name.trim().into(), rest.trim().into()));
            Ok(match parts.ok_or_else(|| Error::Refused("write a header as NAME=VALUE".to_owned()))? {
                (name, variable) if is_secret => {
                    Header { name, secret: Some(Secret::Variable(variable)), ..Header::default() }
                }
                (name, value) => Header { name, value, secret: None },
            })
        };
        let plain = self.header.iter().map(|text| read(text, false));
        plain.chain(self.header_variable.iter().map(|text| read(text, true))).collect()
    }
}

fn set<T>(place: &mut T, given: Option<T>) {
    if let Some(given) = given {
        *place = given;
    }
}

fn is_server(source: &Source) -> bool {
    !source.kind.is_file() && !source.kind.is_cluster()
}
