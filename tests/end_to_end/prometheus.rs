//! A stand-in for Prometheus with two metrics, and a hypothesis file that asks a server.

use serde_json::{Value, json};
use shakedown_workbench::signals::duration;

use crate::mock::{Asked, Mock};

pub const RANGE: [&str; 6] = ["--from", "1700000000", "--to", "1700000100", "--step", "10s"];

/// `latency` is 100, but 900 at 1700000050. `cpu` is 1 on each of two pods. Nothing else exists.
pub fn answer(asked: &Asked) -> (u16, String) {
    let query = asked.fields.get("query").map_or("", String::as_str);
    let result = if asked.path.ends_with("query_range") {
        let [start, end] = ["start", "end"].map(|name| asked.fields[name].parse::<f64>().unwrap() as usize);
        let step = &asked.fields["step"];
        let step = step.parse().unwrap_or_else(|_| duration::parse(step).unwrap().as_secs() as usize);
        let series = |labels: Value, value: fn(usize) -> &'static str| json!({"metric": labels, "values": (start..=end).step_by(step).map(|at| (at, value(at))).collect::<Vec<_>>()});
        match query {
            "latency" => vec![series(json!({}), |at| if at == 1_700_000_050 { "900" } else { "100" })],
            "cpu" => ["a", "b"].map(|pod| series(json!({"app": "cart", "pod": pod}), |_| "1")).into(),
            _ => Vec::new(),
        }
    } else {
        Vec::new()
    };
    (200, json!({"status": "success", "data": {"resultType": "matrix", "result": result}}).to_string())
}

pub fn start() -> Mock {
    Mock::start(answer)
}

/// That the measurement `point` of `source` stays under `limit`.
pub fn hypothesis(source: &str, limit: f64, mut point: Value) -> String {
    point["measurement_name"] = "m".into();
    let predicate = json!({"predicate_name": "low", "predicate_logic": "smaller", "predicate_comparison_value": limit});
    let spec = json!({
        "specification": "always(low(m))",
        "specification_type": "mtl",
        "predicates_info": [predicate],
        "measurement_source": source,
        "measurement_points": [point],
    });
    spec.to_string()
}

/// A measurement over [`RANGE`].
pub fn point(query: &str) -> Value {
    json!({"measurement_query": query, "start_time": "1700000000", "end_time": "2023-11-14T22:15:00Z", "steps": "10"})
}
