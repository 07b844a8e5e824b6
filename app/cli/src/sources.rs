//! The options that say which sources to read, what to ask them, and for which time.

use std::path::{Path, PathBuf};

use clap::Args;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use shakedown_workbench::Error;
use shakedown_workbench::definitions::source::{Combine, KpiQuery, Source, SourceKind, Telemetry};
use shakedown_workbench::signals::{Interval, Time, Unit, names};
use shakedown_workbench::store::Project;
use shakedown_workbench::telemetry::{parse_range, read_dashboard, read_telemetry};

use crate::access::AccessArguments;
use crate::arguments::assignment;
use crate::output::printable;

#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "Sources")]
pub struct SourceArguments {
    /// The start of the range: Unix seconds, RFC 3339, or a time like now-2h
    #[arg(long, value_name = "TIME")]
    from: Option<String>,
    /// Its end [default: now]
    #[arg(long, value_name = "TIME", requires = "from")]
    to: Option<String>,
    /// Read KPIs from Prometheus, or a server with its query API
    #[arg(long, value_name = "URL")]
    prometheus: Vec<String>,
    /// Read KPIs from InfluxDB, in InfluxQL
    #[arg(long, value_name = "URL")]
    influxdb: Vec<String>,
    /// Read KPIs from InfluxDB 2, in Flux
    #[arg(long, value_name = "URL")]
    influxdb2: Vec<String>,
    /// Read KPIs from a /metrics page as time passes, as in --from now --to now+5m
    #[arg(long, value_name = "URL")]
    scrape: Vec<String>,
    /// A KPI and its query. Without any, a source gives all that it offers
    #[arg(long, value_name = "NAME=QUERY", value_parser = assignment)]
    query: Vec<(String, String)>,
    /// The label that names the service, in the series of each --query
    #[arg(long, value_name = "LABEL", requires = "query")]
    service_label: Option<String>,
    /// How a --query's series of one service become one: sum, mean, max or min
    #[arg(long, value_name = "WAY", requires = "query", value_parser = combine)]
    combine: Option<Combine>,
    /// Ask the queries of this Grafana dashboard's panels
    #[arg(long, value_name = "FILE")]
    dashboard: Option<PathBuf>,
    /// Read logs from Loki
    #[arg(long, value_name = "URL")]
    loki: Vec<String>,
    /// The logs to take from Loki, such as '{namespace="shop"}'
    #[arg(long, value_name = "LOGQL", requires = "loki")]
    logql: Option<String>,
    /// Read the logs of the namespace's pods, or of those with these labels
    #[arg(long, value_name = "SELECTOR", num_args = 0..=1, default_missing_value = "")]
    pod_logs: Option<String>,
    /// Read a file of logs
    #[arg(long, value_name = "FILE")]
    logs: Vec<String>,
    /// Read spans from Jaeger
    #[arg(long, value_name = "URL")]
    jaeger: Vec<String>,
    /// The services whose traces to take from Jaeger, with commas between them
    #[arg(long, value_name = "LIST", requires = "jaeger")]
    jaeger_services: Option<String>,
    /// Read spans from Tempo
    #[arg(long, value_name = "URL")]
    tempo: Vec<String>,
    /// The traces to take from Tempo
    #[arg(long, value_name = "TRACEQL", requires = "tempo")]
    traceql: Option<String>,
    /// Read a file of spans: Jaeger, Zipkin or OTLP JSON, or CSV
    #[arg(long, value_name = "FILE")]
    spans: Vec<String>,
    /// Read the namespace's restarts, out-of-memory kills, scaling and rollouts
    #[arg(long)]
    kubernetes_events: bool,
    /// Read the sources that this TOML file defines
    #[arg(long, value_name = "FILE")]
    sources: Option<PathBuf>,
    /// Give one of that file's variables another value
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment, requires = "sources")]
    set: Vec<(String, String)>,
    /// Of the sources in --sources, or else in the project, read only this one
    #[arg(long, value_name = "NAME")]
    source: Vec<String>,
    #[command(flatten)]
    access: AccessArguments,
}

fn combine(word: &str) -> Result<Combine, String> {
    let found = names::find("way", word, Combine::ALL.into_iter().map(Combine::word));
    found.map(|position| Combine::ALL[position]).map_err(|error| error.to_string())
}

impl SourceArguments {
    pub fn is_given(&self) -> bool {
        *self != Self::default()
    }

    pub fn interval(&self) -> Result<Option<Interval>, Error> {
        self.from.as_ref().map(|from| parse_range(from, self.to.as_deref().unwrap_or("now"), Time::now())).transpose()
    }

    /// The sources to read, and notes on the panels that were left out. Those `units` that name a query move into it.
    pub fn telemetry(
        &self,
        project: Option<&Path>,
        units: &mut Vec<(String, Unit)>,
    ) -> Result<(Telemetry, Vec<String>), Error> {
        let given = self.given();
        let mut telemetry = match (&self.sources, project.filter(|path| path.exists())) {
            (Some(file), _) => read_telemetry(file, &self.set)?,
            (None, Some(project)) => Project::open(project)?.telemetry()?,
            (None, None) => Telemetry::default(),
        };
        if !self.source.is_empty() || (self.sources.is_none() && !given.is_empty()) {
            let saved = telemetry.sources;
            let pick = |name: &String| names::find("source", name, saved.iter().map(|source| source.name.as_str()));
            let picked = self.source.iter().map(|name| pick(name).map(|position| saved[position].clone()));
            telemetry.sources = picked.collect::<Result<_, _>>().map_err(|error| Error::Refused(error.to_string()))?;
        }
        telemetry.sources.extend(given);
        if telemetry.sources.is_empty() {
            let advice =
                "give one such as --prometheus URL, a file of them with --sources, or a --project that has some";
            return Err(Error::Refused(format!("there is no source: {advice}")));
        }
        let notes = self.ask(&mut telemetry.sources)?;
        for query in telemetry.sources.iter_mut().flat_map(|source| &mut source.kpis) {
            let own = units.extract_if(.., |(name, _)| name.eq_ignore_ascii_case(&query.name));
            query.unit = own.last().map(|(_, unit)| unit).or(query.unit);
        }
        self.access.apply(&mut telemetry.sources)?;
        Ok((telemetry, notes))
    }

    /// The sources that have options of their own.
    fn given(&self) -> Vec<Source> {
        let in_cluster = |is_wanted: bool| vec![String::new(); is_wanted.into()];
        let options = [
            (SourceKind::Prometheus, &self.prometheus, &None),
            (SourceKind::Influxdb1, &self.influxdb, &None),
            (SourceKind::Influxdb2, &self.influxdb2, &None),
            (SourceKind::Scrape, &self.scrape, &None),
            (SourceKind::Loki, &self.loki, &self.logql),
            (SourceKind::PodLogs, &in_cluster(self.pod_logs.is_some()), &self.pod_logs),
            (SourceKind::LogFile, &self.logs, &None),
            (SourceKind::Jaeger, &self.jaeger, &self.jaeger_services),
            (SourceKind::Tempo, &self.tempo, &self.traceql),
            (SourceKind::SpanFile, &self.spans, &None),
            (SourceKind::KubernetesEvents, &in_cluster(self.kubernetes_events), &None),
        ];
        let mut sources = Vec::new();
        for (kind, addresses, selector) in options {
            for (number, address) in (1..).zip(addresses) {
                let mut source =
                    Source { selector: selector.clone().unwrap_or_default(), ..Source::new(kind, address) };
                if addresses.len() > 1 {
                    source.name += &format!(" #{number}");
                }
                sources.push(source);
            }
        }
        sources
    }

    /// Gives the queries of the options to the one source of KPIs, in place of its own.
    fn ask(&self, sources: &mut [Source]) -> Result<Vec<String>, Error> {
        let (mut queries, notes) = self.dashboard.as_deref().map(read_dashboard).transpose()?.unwrap_or_default();
        queries.extend(self.query.iter().cloned().map(|(name, query)| KpiQuery {
            name,
            query,
            service_label: self.service_label.clone().unwrap_or_default(),
            combine: self.combine,
            ..KpiQuery::default()
        }));
        if self.dashboard.is_some() || !queries.is_empty() {
            let mut able = sources.iter_mut().filter(|source| source.kind.has_kpis());
            let (Some(source), None) = (able.next(), able.next()) else {
                let cause = "--query and --dashboard need exactly one source of KPIs. For several, use --sources FILE";
                return Err(Error::Refused(cause.to_owned()));
            };
            source.kpis = queries;
        }
        Ok(notes)
    }
}

/// A bar that shows the share done and what goes on, and that goes away when this is dropped.
pub fn progress_bar() -> impl Fn(f64, &str) + Sync {
    let style = ProgressStyle::with_template("{bar:30} {percent}%  {wide_msg}");
    let bar = ProgressBar::new(1_000).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    let bar = bar.with_finish(ProgressFinish::AndClear);
    move |share, words| {
        bar.set_position((share * 1e3) as u64);
        bar.set_message(printable(words));
    }
}
