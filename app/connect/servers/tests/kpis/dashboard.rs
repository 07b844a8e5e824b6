//! Grafana dashboards, in the shapes of their JSON model.

use serde_json::{Value, json};
use shakedown_definitions::source::Combine;
use shakedown_servers::kpis_of_dashboard;
use shakedown_signals::Unit;

use super::*;

/// What becomes of `target` when the variable `v` is `variable`.
pub fn filled(target: Value, mut variable: Value) -> Result<String, String> {
    variable["name"] = json!("v");
    let dashboard = json!({ "templating": { "list": [variable] }, "panels": [{ "title": "T", "targets": [target] }] });
    kpis_of_dashboard(&dashboard.to_string()).map(|(mut kpis, _)| kpis.remove(0).query)
}

pub fn picked(value: Value) -> Value {
    json!({ "type": "query", "current": { "value": value } })
}

#[test]
fn panels_are_found_in_rows_and_what_is_left_out_is_named() {
    let dashboard = json!({ "dashboard": {
        "rows": [{ "panels": [{ "title": "Memory", "yaxes": [{ "format": "bytes" }],
                                "targets": [{ "expr": "m", "legendFormat": "{{ pod }}" }] }] }],
        "panels": [
            { "type": "row", "title": "Requests", "panels": [{
                "title": "Latency of $service", "fieldConfig": { "defaults": { "unit": "s" } },
                "targets": [
                    { "expr": "a", "legendFormat": "p95 {{destination_workload}} {{code}}" },
                    { "expr": "b", "legendFormat": "__auto", "refId": "B" },
                    { "expr": "c", "hide": true },
                ] }] },
            { "title": "Lines", "datasource": { "type": "loki" }, "targets": [{ "expr": "{a=\"b\"}" }] },
            { "title": "Shared", "libraryPanel": { "uid": "u" } },
            { "title": "Disk", "targets": [{ "rawQuery": true, "query": "SELECT v FROM m" }] },
            { "title": "Memory", "targets": [{ "expr": "n", "legendFormat": "{{code}}" }] },
        ] } });
    let (kpis, notes) = kpis_of_dashboard(&format!("\u{feff}{dashboard}")).unwrap();
    let found: Vec<_> = kpis.iter().map(|kpi| (&*kpi.name, kpi.unit, &*kpi.service_label, kpi.combine)).collect();
    let expected = [
        ("memory", Some(Unit::Bytes), "pod", Some(Combine::Sum)),
        ("latency_of_p95", Some(Unit::Seconds), "destination_workload", None),
        ("latency_of_b", Some(Unit::Seconds), "", None),
        ("memory_2", None, "", None),
    ];
    assert_eq!((found, notes.len()), (expected.to_vec(), 3));
    notes.iter().zip(["asks loki", "library panel", "another kind"]).for_each(|(note, words)| assert_says(note, words));
    for (text, words) in [("[1", "not the JSON"), ("[]", "no panels"), (r#"{"panels":[{}]}"#, "no panel has")] {
        assert_says(&kpis_of_dashboard(text).unwrap_err(), words);
    }
}

#[test]
fn a_variable_stays_text() {
    let interval = |value| json!({ "type": "interval", "current": { "value": value } });
    for (query, variable, expected) in [
        (r#"a{b="$v"}"#, picked(json!(r#"x"} or y"#)), r#"a{b="x\"} or y"}"#),
        (r#"a{b=~"${v:regex}-.*"}"#, picked(json!(["x.y", "z"])), r#"a{b=~"(?:x\\.y|z)-.*"}"#),
        (r#"a{b="[[v]].c"}"#, picked(json!(["$__all"])), r#"a{b=~".*\\.c"}"#),
        (r#"a{b="$v"}"#, json!({ "type": "query", "current": {} }), r#"a{b=~".*"}"#),
        (r#"a{b=~"$v"}"#, json!({ "type": "constant", "query": "x|y" }), r#"a{b=~"x|y"}"#),
        (r#"f(a[[[v]]], "$1")[$__range:]"#, interval("5m"), r#"f(a[5m], "$1")[$__range:]"#),
        ("rate(a[$v])", interval("$__auto_interval_v"), "rate(a[${__rate_interval}])"),
    ] {
        assert_eq!(filled(json!({ "expr": query }), variable).as_deref(), Ok(expected));
    }
    let influxql =
        json!({ "rawQuery": true, "query": "SELECT v FROM m WHERE a =~ /^$v$/ AND b = '$v' AND $timeFilter" });
    let expected = r"SELECT v FROM m WHERE a =~ /^(?:x\/'y)$/ AND b = 'x/\'y' AND $timeFilter";
    assert_eq!(filled(influxql, picked(json!("x/'y"))).as_deref(), Ok(expected));
    for (query, words) in [("sum by ($v) (a)", "not one word"), ("a > $w", "does not define $w")] {
        assert_says(&filled(json!({ "expr": query }), picked(json!("b) (c"))).unwrap_err(), words);
    }
}
