//! `shakedown shop`

use std::collections::BTreeSet;

use serde_json::{Value, json};
use shakedown_workbench::signals::Time;
use shakedown_workbench::{ServedShop, ShopOptions};

use crate::mock::Mock;
use crate::sandbox::{Sandbox, each};
use crate::server::{Server, eventually};

/// The sum of the samples on the metrics page whose lines hold all of `parts`.
fn metric(shop: &Server, parts: &[&str]) -> f64 {
    let page = shop.call("GET /metrics", "").1;
    let lines = page.lines().filter(|line| !line.starts_with('#') && parts.iter().all(|part| line.contains(part)));
    lines.map(|line| line.rsplit(' ').next().unwrap().parse::<f64>().unwrap()).sum()
}

fn ask(shop: &Server, request: &str, body: &str) -> (u16, Value) {
    let (status, reply) = shop.call(request, body);
    (status, serde_json::from_str(&reply).expect(&reply))
}

/// Checks `value` against the part of JSON Schema that the document uses.
fn assert_fits(value: &Value, schema: &Value, document: &Value) {
    match (schema["$ref"].as_str(), schema["type"].as_str()) {
        (Some(target), _) => assert_fits(value, document.pointer(&target[1..]).unwrap(), document),
        (_, Some("array")) => each(value).for_each(|member| assert_fits(member, &schema["items"], document)),
        (_, Some("object")) => {
            assert!(each(&schema["required"]).all(|name| value.get(name.as_str().unwrap()).is_some()), "{value}");
            for (name, field) in value.as_object().unwrap() {
                assert_fits(field, &schema["properties"][name], document);
            }
        }
        (_, kind) => {
            assert_eq!(kind, if value.is_u64() { Some("integer") } else { value.as_str().and(Some("string")) })
        }
    }
}

#[test]
fn every_documented_route_answers_as_documented_and_is_counted() {
    let shop = Server::shop(&Sandbox::new(), &["--rate", "0"]);
    assert!(shop.address.ip().is_loopback() && shop.call("GET /", "").1.contains("simulation"));
    let document = ask(&shop, "GET /openapi.json", "").1;
    let check = |method: &str, path: &str, body: &str, expected: u16| {
        let (status, reply) = ask(&shop, &format!("{} {path}", method.to_uppercase()), body);
        let described = &document["paths"][path][method]["responses"][status.to_string()];
        let described = described["$ref"].as_str().map_or(described, |target| document.pointer(&target[1..]).unwrap());
        assert_fits(&reply, &described["content"]["application/json"]["schema"], &document);
        status == expected
    };
    let example = document["components"]["schemas"]["Item"]["example"].to_string();
    for (path, methods) in document["paths"].as_object().unwrap() {
        for method in methods.as_object().unwrap().keys() {
            eventually("a served request", || check(method, path, &example, 200));
            let labels = format!(
                r#"_count{{service_name="gateway",http_request_method="{}",http_route="{path}",http_response_status_code="200"}}"#,
                method.to_uppercase()
            );
            assert_eq!(metric(&shop, &[&labels]), 1.0, "{labels}");
        }
    }
    for body in ["", "[1,1]", r#"{"product":4,"quantity":1}"#, r#"{"product":1,"quantity":0}"#, r#"{"product":1}"#] {
        assert!(check("post", "/cart/items", body, 400), "{body}");
    }
    ask(&shop, "POST /faults/F9?service=checkout&strength=2", "");
    assert!(check("post", "/orders", "", 503));
}

#[test]
fn a_fault_starts_and_ends_on_request_but_not_for_a_web_page() {
    let shop = Server::shop(&Sandbox::new(), &[]);
    for headers in [["Host: localhost", "Origin: https://page.example"], ["Host: page.example", "Accept: */*"]] {
        assert_eq!(shop.exchange("POST /faults/F9", &headers, b"").0, 403);
    }
    for bad in ["F9?for=2d", "F9?strength=5", "F6?service=kart", "F3?strength=NaN", "F1?length=3s"] {
        assert_eq!(ask(&shop, &format!("POST /faults/{bad}"), "").0, 400, "{bad}");
    }
    assert_eq!(ask(&shop, "GET /faults", ""), (200, json!([])));
    assert_eq!(ask(&shop, "POST /faults/F9?for=5m", "").1["service"], "payment");
    eventually("failover", || metric(&shop, &["_count", "\"backup\"", "\"200\""]) > 0.0);
    assert!(metric(&shop, &["_count", "\"payment\"", "\"503\""]) > 0.0);
    assert_eq!([0, 1].map(|_| ask(&shop, "DELETE /faults/F9", "").0), [200, 404]);
    let served = || metric(&shop, &["_count", "\"payment\"", "\"200\""]);
    let before = served();
    eventually("recovery", || served() > before + 10.0);
    assert!(metric(&shop, &["shop_cpu_seconds_total"]) > 0.0 && metric(&shop, &["shop_memory_bytes", "cart"]) > 5e8);
}

#[cfg(unix)]
#[test]
fn a_scheduled_fault_shows_in_logs_and_spans_with_the_real_time() {
    let (sandbox, collector, start) = (Sandbox::new(), Mock::start(|_| (202, String::new())), Time::now());
    let fault = ["--fault", "F9", "--fault-after", "1s", "--fault-for", "1s", "--change", "E7"];
    let outputs = ["--logs", "logs", "--spans", "spans", "--zipkin", &collector.url];
    let shop = Server::shop(&sandbox, &[&fault[..], &outputs].concat());
    eventually("the fault's log", || sandbox.read("logs").contains("payment failed"));
    eventually("the fault's end", || ask(&shop, "GET /faults", "").1 == json!([]));
    let ended = shop.interrupt().exits(0);
    assert!(ended.stderr.contains("Instance killed on payment has ended"), "{ended:?}");
    let is_recent = |time: Time| (start..=Time::now()).contains(&time);
    for line in sandbox.read("logs").lines() {
        let record: Value = serde_json::from_str(line).unwrap();
        assert!(is_recent(record["time"].as_str().unwrap().parse().unwrap()), "{line}");
    }
    let spans: Vec<Value> = serde_json::from_str(&sandbox.read("spans")).unwrap();
    assert!(spans.iter().all(|span| is_recent(Time::from_nanos(span["timestamp"].as_i64().unwrap() * 1_000))));
    let roots = spans.iter().filter(|span| span.get("parentId").is_none());
    let roots: BTreeSet<_> = roots.filter_map(|span| span["localEndpoint"]["serviceName"].as_str()).collect();
    assert_eq!(roots, ["gateway"].into());
    let batches = collector.requests().into_iter().map(|it| serde_json::from_str::<Vec<Value>>(&it.body).unwrap());
    assert_eq!(batches.flatten().collect::<Vec<_>>(), spans);
}

#[test]
fn bad_options_are_refused_and_no_file_is_overwritten() {
    let sandbox = Sandbox::new();
    sandbox.write("spans", "mine");
    let refuses =
        |options: &[&str], cause| drop(sandbox.call(&[&["shop", "--port", "0"], options].concat()).refuses(cause));
    refuses(&["--spans", "spans"], "could not write spans");
    refuses(&["--rate", "1e9"], "the rate must be");
    refuses(&["--size", "-1"], "size must be");
    refuses(&["--fault", "F9", "--fault-for", "0"], "duration must be");
    refuses(&["--zipkin", "localhost"], "needs a URL");
    assert_eq!(sandbox.read("spans"), "mine");
}

#[test]
fn a_served_shop_holds_its_port_until_it_is_dropped() {
    let shop = ServedShop::start(ShopOptions::default()).unwrap();
    let address = shop.url().trim_start_matches("http://").parse().unwrap();
    let another = || ServedShop::start(ShopOptions { address, ..ShopOptions::default() });
    assert!(another().unwrap_err().0.contains("could not serve"));
    drop(shop);
    eventually("the port's release", || another().is_ok());
}
