//! Each test writes to a database of its own.

use shakedown_access::{Body, Client, Request};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::variable;
use crate::*;

/// A source whose new database holds `lines`, with times in milliseconds.
async fn holding(database: &str, lines: &str, queries: &[(&str, &str)]) -> Source {
    let url = variable("INFLUXDB_URL");
    let source = Source { database: database.to_owned(), ..source(SourceKind::Influxdb1, &url, queries) };
    let statements = format!("DROP DATABASE {database}; CREATE DATABASE {database}");
    let create = Request { body: Some(Body::Form(vec![("q".into(), statements)])), ..Request::get(&["query"], &[]) };
    assert_eq!(Client::connect(&source).await.unwrap().send(&create).await.unwrap().status, 200);
    // The product's client cannot send a plain body, as it never writes.
    let mut stream = tokio::net::TcpStream::connect(url.trim_start_matches("http://")).await.unwrap();
    let head = format!("POST /write?db={database}&precision=ms HTTP/1.0\r\nContent-Length: {}\r\n\r\n", lines.len());
    stream.write_all((head + lines).as_bytes()).await.unwrap();
    let mut reply = String::new();
    stream.read_to_string(&mut reply).await.unwrap();
    assert_says(&reply, "204 No Content");
    source
}

fn millis(second: i64) -> i64 {
    (START + second) * 1_000
}

#[tokio::test]
#[ignore = "needs InfluxDB"]
async fn thirty_thousand_points_arrive_whole_with_or_without_a_time_filter() {
    let lines: String = (-50..30_050).map(|at| format!("ramp,a=b v={at},text=\"x\" {}\n", millis(at))).collect();
    let queries = [
        ("plain", "SELECT * FROM ramp -- where"),
        ("either", "select v from ramp where a = 'group' or a =~ /b|\\/ limit/ order by time desc;"),
        ("buckets", "SELECT mean(v) FROM ramp WHERE $timeFilter GROUP BY time($__interval) fill(null)"),
        ("inner", "SELECT max(m) FROM (SELECT mean(v) AS m FROM ramp GROUP BY time(1s)) GROUP BY time(1s)"),
    ];
    let mut source = holding("kpis_whole", &lines, &queries).await;
    let reading = read(&source, seconds(0, 29_999)).await.unwrap();
    for (kpi, _) in queries {
        assert!(values(&reading, kpi).into_iter().eq((0..30_000).map(f64::from)), "{kpi}");
        assert_eq!(reading.recording.find(kpi).unwrap().resolution().interval, Some(SECOND), "{kpi}");
    }

    source.kpis.truncate(1);
    source.kpis[0].query = "SELECT count(v) FROM ramp GROUP BY time(10s)".to_owned();
    let cut = read(&source, seconds(3, 33)).await.unwrap();
    assert_eq!(values(&cut, "plain"), [7.0, 10.0, 10.0, 4.0]);
    assert_says(&cut.notes.concat(), "cuts through its first or last bucket");
    source.kpis[0].query = "SELECT non_negative_derivative(last(v), 1s) FROM ramp GROUP BY time(10s)".to_owned();
    let growth = read(&source, seconds(3, 29)).await.unwrap();
    assert_eq!((values(&growth, "plain"), growth.recording.extent()), (vec![1.0; 3], Some(seconds(3, 20))));
    for (query, words) in [
        ("SELECT v FROM nothing", "the reply is empty"),
        ("SELECT v ramp", "rejected the query"),
        ("SELECT v FROM ramp; DROP MEASUREMENT ramp", "one SELECT"),
        ("SELECT v FROM ramp WHERE a != ';'", "one SELECT"),
        ("SELECT v INTO copy FROM ramp", "one SELECT"),
    ] {
        source.kpis[0].query = query.to_owned();
        assert_says(&read(&source, seconds(0, 9)).await.unwrap_err(), words);
    }
    (source.database, source.kpis[0].query) = ("kpis_none".to_owned(), "SELECT v FROM ramp".to_owned());
    assert_says(&read(&source, seconds(0, 9)).await.unwrap_err(), "database not found");
    assert_says(&Connection::open(&source).await.unwrap().test().await.unwrap_err().cause, "\"kpis_whole\"");
    source.database.clear();
    assert_says(&Connection::open(&source).await.unwrap().test().await.unwrap(), "\"kpis_whole\"");
}

#[tokio::test]
#[ignore = "needs InfluxDB"]
async fn awkward_names_are_offered_and_pods_that_write_at_their_own_moments_add_up() {
    let name = AWKWARD.replace(' ', r"\ ").replace(',', r"\,");
    let point =
        |at: i64, pod: i64| format!("{name},service={name},pod={pod} {name}={pod} {}\n", millis(at) + pod * 100);
    let lines: String = (0..20).step_by(2).flat_map(|at| [point(at, 1), point(at, 2)]).collect();
    let mut source = holding("kpis_awkward", &lines, &[]).await;
    take_offer(&mut source, seconds(0, 39)).await;
    let kpi = format!("{AWKWARD}_{}", source.kpis[0].name);
    assert_eq!(values(&read(&source, seconds(0, 39)).await.unwrap(), &kpi), [[3.0; 10], [-1.0; 10]].concat());

    source.kpis[0].query = "SELECT *::field FROM /.*/ GROUP BY *".to_owned();
    let raw = values(&read(&source, seconds(0, 39)).await.unwrap(), &kpi);
    assert_eq!((raw[0], &raw[1..20], &raw[23..]), (-1.0, &[3.0; 19][..], &[-1.0; 17][..]));
    source.kpis[0].combine = None;
    let alone = values(&read(&source, seconds(0, 39)).await.unwrap(), &format!("{kpi}{{pod=\"2\"}}"));
    assert_eq!(alone, [&[2.0; 10][..], &[-1.0]].concat());
}

#[tokio::test]
#[ignore = "needs InfluxDB"]
async fn buckets_hold_just_the_range_and_a_lone_point_does_not_stand_for_it() {
    // Minutes start 40 s after START.
    let value = |at| [(-10, 7), (10, 9), (190, 8)].iter().find(|spike| spike.0 == at).map_or(1, |spike| spike.1);
    let lines: String = (-60..3_600).step_by(10).map(|at| format!("m v={} {}\n", value(at), millis(at))).collect();
    let queries = [
        ("minutes", "SELECT max(v) FROM m GROUP BY time(1m)"),
        ("mean", "SELECT mean(v) FROM m"),
        ("first", "SELECT v FROM m LIMIT 1"),
        ("once", "SELECT v FROM m WHERE v = 9"),
    ];
    let source = holding("kpis_edges", &lines, &queries).await;
    let reading = read(&source, seconds(0, 180)).await.unwrap();
    assert_eq!(values(&reading, "minutes"), [9.0, 1.0, 1.0, 1.0]);
    assert_eq!(reading.recording.extent(), Some(seconds(0, 180)));
    assert_eq!(values(&reading, "mean")[1..], [-1.0; 2]);
    assert_eq!(values(&reading, "first"), [1.0, -1.0, -1.0]);
    assert_eq!(values(&reading, "once"), [-1.0, 9.0, -1.0, -1.0]);
    assert_eq!(values(&read(&source, seconds(-5, 5)).await.unwrap(), "minutes"), [1.0]);
    // No point was due in the two seconds that are left of the first minute.
    assert_eq!(values(&read(&source, seconds(38, 120)).await.unwrap(), "minutes"), [1.0; 2]);
}
