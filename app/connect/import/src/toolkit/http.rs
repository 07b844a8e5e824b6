//! The HTTP probes of a steady state, as a workload and a hypothesis on its errors.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::Value;
use shakedown_definitions::source::{Source, SourceKind, is_secret};
use shakedown_definitions::{FaultKind, Hypothesis, Request, Workload};
use shakedown_signals::duration;

use super::Activity;
use crate::draft::Draft;
use crate::node::{Node, Read, text_of};
use crate::secrets;

/// How often each probe is sent in a second.
const RATE: f64 = 5.0;
const MOST_PROBES: usize = 100;
const NO_ERRORS: &str = "client_errors <= 0%";

pub fn read(probe: &Activity<'_>, draft: &mut Draft) -> Read<()> {
    let (provider, expect) = (&probe.provider, statuses(&probe.node.need("tolerance")?)?);
    let url = provider.need("url")?;
    let source = Source::new(SourceKind::Scrape, url.text()?.trim());
    secrets::screen(&url, &source.address)?;
    let is_url = ["http://", "https://"].iter().any(|scheme| source.address.starts_with(scheme));
    url.require(is_url && Source::new(source.kind, source.origin()).check().is_ok(), "it is no plain URL of HTTP")?;
    let path = source.address[source.origin().len()..].split('#').next().unwrap_or_default();
    let method = provider.read("method", Node::text)?.map_or_else(|| "GET".to_owned(), |method| method.to_uppercase());
    let path = format!("/{}", path.strip_prefix('/').unwrap_or(path));
    let mut request = Request { method, path, expect, headers: headers(provider), ..Request::default() };
    provider.read("arguments", |arguments| attach(arguments, &mut request))?;
    provider.get("verify_tls").filter(|flag| *flag.value == true).inspect(Node::accept);
    let timeout = provider.get("timeout").and_then(|timeout| Some((timeout.attempt(Node::seconds)?, timeout)));

    let before = &draft.experiment.workload;
    url.require(!before.is_sent() || before.url == source.origin(), "it asks a second server, and a workload has one")?;
    probe
        .node
        .require(before.requests.len() < MOST_PROBES, &format!("an import takes at most {MOST_PROBES} probes"))?;
    let mut workload = Workload { url: source.origin().to_owned(), ..before.clone() };
    match timeout {
        Some((timeout, _)) if !before.is_sent() && !timeout.is_zero() && timeout <= Duration::from_secs(60) => {
            workload.timeout = timeout;
        }
        Some((timeout, node)) if timeout != workload.timeout => node.leave_out("a workload has one, of at most 60s"),
        _ => {}
    }
    workload.requests.push(request);
    workload.rate = RATE * workload.requests.len() as f64;
    let before = std::mem::replace(&mut draft.experiment.workload, workload);
    if let Err(problem) = draft.experiment.validate_acts() {
        draft.experiment.workload = before;
        return Err(probe.node.refuse(problem.to_string()));
    }
    Ok(())
}

/// Adds the hypothesis that the probes are met, if any carried over.
pub fn claim(steady_state: &Node<'_>, draft: &mut Draft) {
    if !draft.experiment.workload.is_sent() {
        return;
    }
    let title = steady_state.get("title").and_then(|title| title.attempt(Node::text));
    let title = title.filter(|title| !title.trim().is_empty() && title != "n/a");
    // Chaos Toolkit probes before the method, and after it while the rollbacks are still to come. The end of a fault
    // frees the requests that hang, so the claim looks back at those that had their whole timeout.
    let timeout = draft.experiment.workload.timeout;
    let least = timeout + Duration::from_secs(2);
    for fault in draft.experiment.faults.iter_mut().filter(|it| it.duration < least && it.kind != FaultKind::Kill) {
        fault.duration = least;
        let (name, least) = (fault.name(), duration::format(least));
        steady_state.note(format!("\"{name}\" now lasts {least}, so that a probe can time out under it"));
    }
    let [timeout, reach] = [timeout, timeout + Duration::from_secs(1)].map(duration::format);
    let (claim, when) = if draft.experiment.faults.is_empty() {
        (format!("always {NO_ERRORS}"), "at any time".to_owned())
    } else {
        let (before, after) =
            (format!("previously {NO_ERRORS}"), format!("previously historically[0s,{reach}] {NO_ERRORS}"));
        let when = format!("just before the fault, or in the {reach} before it ends");
        (format!("always ((fault_starts -> {before}) and (fault_ends -> {after}))"), when)
    };
    steady_state
        .note(format!("each HTTP probe is now sent {RATE} times a second; none may fail or take {timeout} {when}"));
    draft.experiment.hypotheses.push(Hypothesis::new(title.as_deref().unwrap_or("The steady state holds"), &claim));
}

fn statuses(tolerance: &Node<'_>) -> Read<Vec<u16>> {
    let status = |node: &Node<'_>| node.count().ok().filter(|status| (100..600).contains(status));
    let statuses =
        tolerance.items().unwrap_or_else(|_| vec![tolerance.clone()]).iter().map(status).collect::<Option<_>>();
    statuses.ok_or_else(|| tolerance.refuse("only a status or a list of them can be checked"))
}

fn headers(provider: &Node<'_>) -> BTreeMap<String, String> {
    let header = |(name, header): (String, Node<'_>)| {
        let value = header.attempt(|header| {
            header.require(!is_secret(&name), "it carries a secret: give it under workload.access")?;
            let value = header.text()?;
            secrets::screen(header, &value).map(|()| value)
        });
        Some((name, value?))
    };
    provider.get("headers").iter().flat_map(Node::members).filter_map(header).collect()
}

/// As Chaos Toolkit sends them: in the URL of a GET, as JSON if the headers say so, and otherwise as a form.
fn attach(arguments: &Node<'_>, request: &mut Request) -> Read<()> {
    let (value, is_get) = (arguments.whole()?, request.method == "GET");
    secrets::screen(arguments, &value.to_string())?;
    let text = match &value {
        _ if !is_get && request.headers.get("Content-Type").is_some_and(|it| it == "application/json") => {
            value.to_string()
        }
        Value::String(text) => text.clone(),
        Value::Object(fields) => {
            let field = |(name, value): (&String, _)| Some(format!("{}={}", encoded(name), encoded(&text_of(value)?)));
            let fields: Option<Vec<String>> = fields.iter().map(field).collect();
            if !is_get && !request.headers.keys().any(|name| name.eq_ignore_ascii_case("content-type")) {
                request.headers.insert("Content-Type".to_owned(), "application/x-www-form-urlencoded".to_owned());
            }
            fields.ok_or_else(|| arguments.refuse("a field is no text"))?.join("&")
        }
        _ => return Err(arguments.refuse("they are neither a map nor a text")),
    };
    if is_get {
        request.path = format!("{}{}{text}", request.path, if request.path.contains('?') { '&' } else { '?' });
    } else {
        request.body = text;
    }
    Ok(())
}

fn encoded(text: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-._~".contains(&byte);
    text.bytes()
        .map(|byte| if is_plain(byte) { char::from(byte).to_string() } else { format!("%{byte:02X}") })
        .collect()
}
