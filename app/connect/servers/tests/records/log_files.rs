use std::time::{Duration, SystemTime};

use rand::{RngExt, SeedableRng};
use serde_json::json;
use shakedown_signals::{Level, Time};
use shakedown_sources::{LogLine, read_logs};

use crate::support::{EPOCH, assert_has, file};

type Record = (Time, String, Level, Option<u128>, String);

/// The records of `cart.log`, saved a day after [`EPOCH`], and the notes.
fn load(text: &str, service: &str) -> Result<(Vec<Record>, String), String> {
    let (_folder, path) = file("cart.log", text);
    let saved = SystemTime::UNIX_EPOCH + Duration::from_secs(EPOCH as u64 + 86_400);
    std::fs::File::options().write(true).open(&path).unwrap().set_modified(saved).unwrap();
    let loaded = read_logs(&path, service).map_err(|error| error.to_string())?;
    let (texts, records) = (&loaded.recording.logs.symbols, loaded.recording.logs.records.iter());
    let records = records.map(|it| (it.time, texts[it.service].into(), it.level, it.trace, texts[it.message].into()));
    Ok((records.collect(), loaded.notes.join("\n")))
}

fn messages(text: &str) -> Vec<String> {
    load(text, "").unwrap().0.into_iter().map(|record| record.4).collect()
}

#[test]
fn random_records_read_back_alike_from_every_format() {
    let words = ["paid", "a=b", "\"two words\"", "{x}", "é,ü;", "back\\slash", "100%", "|"];
    let levels = [(Level::Debug, "debug"), (Level::Info, "INFO"), (Level::Warning, "Warn"), (Level::Error, "fatal")];
    for seed in 0..20 {
        let mut random = rand_pcg::Pcg64Mcg::seed_from_u64(seed);
        let (mut time, mut records) = (Time::from_secs(EPOCH), Vec::new());
        let mut texts: [String; 5] = Default::default();
        texts[4] += "Time,Service,Level,Trace ID,Message\n";
        for _ in 0..30 {
            time = time + Duration::from_nanos(random.random_range(0..3) * 123_456_789);
            let ((level, name), trace) = (levels[random.random_range(0..4)], random.random::<u128>());
            let text = format!("it {} {}", words[random.random_range(0..8)], words[random.random_range(0..8)]);
            let id = format!("{trace:032x}");
            let logfmt = format!("level={name} service=pay traceID={id} msg={}", json!(text));
            let object = json!({"@timestamp": time.nanos(), "log": {"level": name}, "service": {"name": "pay"}, "trace_id": id, "message": text});
            texts[0] += &format!("{object}\n");
            texts[1] += &format!("ts={time} {logfmt}\r\n");
            texts[2] += &format!("{time} stdout P {}\n{time} stdout F {}\n", &logfmt[..9], &logfmt[9..]);
            texts[3] +=
                &format!("{}\n", json!({"log": format!("{logfmt}\n"), "stream": "stderr", "time": time.to_string()}));
            texts[4] += &format!("{time},pay,{name},{id},\"{}\"\n", text.replace('"', "\"\""));
            records.push((time, "pay".to_owned(), level, Some(trace), text));
        }
        for text in texts {
            assert_eq!(load(&text, "").unwrap(), (records.clone(), String::new()), "{text}");
        }
    }
}

#[test]
fn plain_text_may_start_with_any_usual_time() {
    for line in [
        "2024-05-17T09:30:00Z up",
        "2024-05-17 11:30:00,000+02:00 INFO up",
        "2024-05-17 11:30:00 +0200 up",
        "[2024-05-17 09:30:00] up",
        "2024/05/17 09:30:00 [notice] up",
        "INFO  [2024-05-17 09:30:00.000] up",
        "\u{1b}[32m17.05.2024 09:30:00\u{1b}[0m up",
        "17-May-2024 09:30:00.000 up",
        "May 17, 2024 9:30:00\u{202f}AM up",
        "[\n  {\"time\": 1715938200,\n  \"msg\": \"up\"}\n]",
        "[Fri May 17 09:30:00.000 2024] up",
        "May 17 09:30:00 host cart[1]: up",
        "I0517 09:30:00.000000       1 main.go:3] up",
        "1715938200.000 up",
        "10.0.0.1 - - [17/May/2024:11:30:00 +0200] \"GET /\" up",
    ] {
        let (records, _) = load(line, "").unwrap_or_else(|error| panic!("{line}: {error}"));
        assert_eq!((records[0].0, records[0].1.as_str()), (Time::from_secs(EPOCH), "cart"), "{line}");
    }
    let (records, notes) = load("Dec 31 23:59:59 a\nJan  1 00:00:00 b", "db").unwrap();
    assert_eq!((records[0].0.to_string().as_str(), records[0].1.as_str()), ("2023-12-31T23:59:59Z", "db"));
    assert_eq!(notes, "took the year of 2 records from the file's date");
}

#[test]
fn a_line_tells_its_level_and_trace_but_prose_does_not() {
    let id = "4bf92f3577b34da6a3ce929d0e0e4736";
    for (line, level) in [
        (format!("16:53:55.201 ERROR t.s.Travel#532 TraceID: {id} failed"), Some(Level::Error)),
        (format!("WARN [cart,{id},00f067aa0ba902b7] an ERROR was ignored"), Some(Level::Warning)),
        (format!("[debug] traceparent=00-{id}-00f067aa0ba902b7-01"), Some(Level::Debug)),
        (format!("E0517 09:30:00.1 1 a.go:3] \"failed\" trace_id=\"{id}\""), Some(Level::Error)),
        (format!(r#"{{"level":40,"trace":{{"id":"{id}"}},"msg":"slow"}}"#), Some(Level::Warning)),
        (format!("no error was found in GET /ERROR, traceId={id}"), None),
    ] {
        let read = LogLine::parse(&line);
        assert_eq!((read.level, read.trace), (level, u128::from_str_radix(id, 16).ok()), "{line}");
    }
    assert_eq!(
        LogLine::parse(r#"{"msg":"done","time":"12ms","err":"no route"}"#).message,
        "done err=\"no route\" time=12ms"
    );
}

#[test]
fn a_stack_trace_joins_its_record() {
    let plain =
        "banner\n2024-05-17 09:30:01 ERROR failed\nBoom: x\n\tat A.b(A.java:1)\n\n2024-05-17 09:30:00 INFO first";
    assert_eq!(messages(plain), ["INFO first", "ERROR failed\nBoom: x\n\tat A.b(A.java:1)"]);
    assert_has(&load(plain, "").unwrap().1, "left out 1 line before the first that tells its time\njoined 2 lines");
    let stored =
        ["ERROR failed", "\tat A.b(A.java:1)", "next"].map(|text| format!("2024-05-17T09:30:00Z stderr F {text}\n"));
    assert_eq!(messages(&stored.concat()), ["ERROR failed\n\tat A.b(A.java:1)", "next"]);
}

#[test]
fn times_that_are_absent_or_in_doubt_are_refused() {
    assert_has(&load("started\nstopped", "").unwrap_err(), "it holds no log record");
    assert_has(&load("01/02/2024 10:00:00 a", "").unwrap_err(), "line 1: \"01/02/2024 10:00:00\" could have the day");
    let (records, _) = load("01/02/2024 10:00:00 a\n13/02/2024 10:00:00 b", "").unwrap();
    assert_eq!(records[0].0.to_string(), "2024-02-01T10:00:00Z");
}
