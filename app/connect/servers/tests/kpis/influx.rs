//! Replies in the shapes of InfluxDB 1's JSON and InfluxDB 2's annotated CSV.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use axum::extract::Query;
use axum::routing::post;
use axum::{Json, Router};
use serde_json::Value;

use super::*;

const TABLES: &str = "#datatype,string,long,dateTime:RFC3339,dateTime:RFC3339,double,string,string,string\r
#group,false,false,true,false,false,true,true,true\r
,result,table,_start,_time,_value,_field,_measurement,service\r
,_result,0,2023-11-14T22:13:19Z,2023-11-14T22:13:20Z,1.5,\"a \"\"b\"\" ${c}\",http,cart\r
,_result,0,2023-11-14T22:13:19Z,2023-11-14T22:13:21Z,,\"a \"\"b\"\" ${c}\",http,cart\r
,_result,0,2023-11-14T22:13:19Z,2023-11-14T22:13:22Z,2.5,\"a \"\"b\"\" ${c}\",http,cart\r
\r
#datatype,string,long,string,dateTime:RFC3339,long,string\r
#group,false,false,true,false,false,false\r
,result,table,service,_time,_value,remark\r
,_result,1,\"d,b\",2023-11-14T22:13:22Z,8,late\r
,_result,1,\"d,b\",2023-11-14T22:13:21Z,7,early\r
\r
";
const BUCKETS: &str = "#datatype,string,long,string,string\r\n#group,false,false,false,false\r\n\
                       ,result,table,name,id\r\n,_result,0,\"my \"\"bucket\"\"\",0a\r\n\r\n";
const FAILURE: &str = "#datatype,string,string\r\n#group,true,true\r\n,error,reference\r\n,out of memory,576\r\n\r\n";

fn flux(url: &str, query: &str) -> Source {
    let mut source = source(SourceKind::Influxdb2, url, &[("x", query)]);
    (source.database, source.organisation) = ("my \"bucket\"".to_owned(), "my org".to_owned());
    source.kpis[0].service_label = "service".to_owned();
    source
}

#[tokio::test]
async fn flux_gets_the_range_and_its_tables_may_differ_in_their_columns() {
    let asked = Arc::new(Mutex::new(String::new()));
    let last = asked.clone();
    let handle = move |Query(fields): Query<HashMap<String, String>>, Json(body): Json<Value>| {
        assert_eq!(fields["org"], "my org");
        *last.lock().unwrap() = body["query"].as_str().unwrap().to_owned();
        std::future::ready(if body["query"] == "buckets()" { BUCKETS } else { TABLES })
    };
    let url = serve(Router::new().route("/api/v2/query", post(handle))).await;
    for range in ["", " |> range(start: -1h)", " |> range(start: v.timeRangeStart, stop: v.timeRangeStop)"] {
        let filter = r#" |> filter(fn: (r) => r.a == "v.bucket" and r.b =~ /"/)"#;
        let reading =
            read(&flux(&url, &format!("from(bucket: v.bucket){range}{filter}")), seconds(0, 2)).await.unwrap();
        assert_eq!([values(&reading, "cart_x"), values(&reading, "d,b_x")], [vec![1.5, -1.0, 2.5], vec![7.0, 8.0]]);
        let range = "range(start: 2023-11-14T22:13:20Z, stop: 2023-11-14T22:13:22.000000001Z)";
        assert_eq!(*asked.lock().unwrap(), format!(r#"from(bucket: "my \"bucket\"") |> {range}{filter}"#));
    }

    let mut source = flux(&url, "x");
    take_offer(&mut source, seconds(0, 2)).await;
    assert_eq!(source.kpis[0].service_label, "service");
    read(&source, seconds(0, 2)).await.unwrap();
    assert_says(&asked.lock().unwrap(), r#"r._field == "a \"b\" \${c}")"#);
    assert_says(&asked.lock().unwrap(), "stop: 2023-11-14T22:13:22.000000001Z");

    source.database.clear();
    assert_says(&Connection::open(&source).await.unwrap().test().await.unwrap(), r#"among "my \"bucket\"""#);
}

#[tokio::test]
async fn a_flux_reply_that_is_empty_cut_or_failed_is_an_error() {
    for (status, body, words) in [
        (200, "\r\n", "the reply is empty"),
        (200, &format!("{TABLES}{FAILURE}"), "partial, so nothing is taken from it (out of memory)"),
        (200, FAILURE, "rejected the query: out of memory"),
        (200, &TABLES[..TABLES.len() - 6], "partial"),
        (400, r#"{"code":"invalid","message":"compilation failed"}"#, "rejected the query: compilation failed"),
        (200, "OK", "does not answer as InfluxDB 2"),
    ] {
        let source = flux(&always(status, body).await, "from(bucket: v.bucket)");
        assert_says(&read(&source, seconds(0, 2)).await.unwrap_err(), words);
    }
    let source = flux(&always(200, TABLES).await, r#"from(bucket: "a") |> to(bucket: "b")"#);
    assert_says(&read(&source, seconds(0, 2)).await.unwrap_err(), "writes data");
}

#[tokio::test]
async fn an_influxql_reply_that_is_cut_or_slow_is_an_error() {
    let table = r#"{"name":"m","columns":["time","v"],"values":[[1700000000000000000,1]]"#;
    let begun = format!(r#"{{"results":[{{"statement_id":0,"series":[{table}}}],"partial":true}}]}}"#);
    for (body, words) in [
        (begun.clone(), "partial"),
        (format!(r#"{{"results":[{{"statement_id":0,"series":[{table},"partial":true}}]}}]}}"#), "partial"),
        (format!(r#"{begun} {{"results":[{{"statement_id":0,"error":"query interrupted"}}]}}"#), "partial"),
        (r#"{"results":[{"statement_id":0,"error":"query-timeout limit exceeded"}]}"#.to_owned(), "too slow"),
    ] {
        let source = source(SourceKind::Influxdb1, &always(200, &body).await, &[("x", "SELECT v FROM m")]);
        assert_says(&read(&source, seconds(0, 2)).await.unwrap_err(), words);
    }
}

#[tokio::test]
async fn a_query_that_could_write_is_refused_before_any_request() {
    let silent = serve(Router::new().fallback(std::future::pending::<()>)).await;
    let source = source(SourceKind::Influxdb1, &silent, &[("x", "SELECT v FROM m"), ("y", "SELECT v INTO n FROM m")]);
    assert_says(&read(&source, seconds(0, 2)).await.unwrap_err(), "one SELECT");
    let connection = Connection::open(&source).await.unwrap();
    assert_says(&connection.finest_step(seconds(0, 2)).await.unwrap_err().cause, "one SELECT");
}
