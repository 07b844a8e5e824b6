use std::io::Write;

use polars::prelude::{DataType, ParquetWriter, TimeUnit};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::*;

fn load(bytes: impl AsRef<[u8]>) -> Result<Loaded, String> {
    let loaded = Table::from_bytes("kpis.csv", bytes.as_ref().to_vec(), &TableOptions::default());
    let loaded = loaded.and_then(Table::read_all);
    loaded.map_err(|error| error.to_string().split_once("kpis.csv: ").unwrap().1.to_owned())
}

/// The table as `name: time=value ...` lines, so that missing values compare equal.
fn content(bytes: impl AsRef<[u8]>) -> String {
    let line = |series: &Series| {
        let samples = series.times().iter().zip(series.values()).map(|(time, value)| format!(" {time}={value}"));
        format!("{}:{}\n", series.name().to_lowercase(), samples.collect::<String>())
    };
    load(bytes).unwrap().recording.series.iter().map(line).collect()
}

const CLEAN: &str = "time,latency,up\n0,1234.5,true\n10,,false\n20,-3,true\n";
const CONTENT: &str = "latency: 0s=1234.5 10s=NaN 20s=-3\nup: 0s=1 10s=0 20s=1\n";

#[test]
fn a_table_reads_alike_however_it_was_saved() {
    for saved in [
        CLEAN,
        "\u{feff}Time;Latency;UP\r\n0;1.234,5;TRUE\r\n10;n/a;FALSE\r\n;;\r\n20;−3;TRUE\r\n;;\r\n",
        "sep=\t\ntime\tlatency\tup\r0\t1234.5\t1\r10\tNaN\t0\r20\t-3\t1",
        "Load test,,\nExported,2024-05-17,\n\ntime,latency,up\ns,ms,\n0,\"1,234.5\",True\n10,,False\n20,-3,True\nTotal,1,\n",
        "# by our exporter\nlatency, time, up, host,\n-3, 20, 1, a,\n1234.5, 0, 1, b,\n, 10, 0, c,\n",
        "\"time_ms\",\"latency\",\"up\"\n\"0\",\"1234.5 ms\",\"1\"\n\"10000\",\"\",\"0\"\n\"20000\",\"-0.003 s\",\"1\"\n",
        "```csv\ntime,latency,up\n-,-,\n0,1234.5,yes\n10,#DIV/0!,no\n20,-3,yes\n```\n",
        "Report on cart, checkout, payment, shipping\ntime,latency,up\n0,1234.5,on\n10,,off\n20,-3,on\n\nMade by us\n",
        "time;latency;up\n0;1234,5;WAHR\n10;;FALSCH\n20;-3;WAHR\n",
        "time,latency,up\n0,1234.5,true\ntime,latency,up\n10,,false\n20,-3,true\n",
    ] {
        assert_eq!(content(saved), CONTENT, "{saved}");
    }
}

#[test]
fn gzip_and_utf16_read_alike() {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packer.write_all(CLEAN.as_bytes()).unwrap();
    assert_eq!(content(packer.finish().unwrap()), CONTENT);
    assert_eq!(
        content(format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()),
        CONTENT
    );
}

#[test]
fn parquet_reads_alike() {
    let mut frame = polars::df!(
        "at" => [0_i64, 10_000, 20_000],
        "latency" => [Some(1234.5), None, Some(-3.0)],
        "host" => ["a", "b", "c"],
        "up" => [true, false, true],
    )
    .unwrap();
    frame.try_apply("at", |at| at.cast(&DataType::Datetime(TimeUnit::Milliseconds, None))).unwrap();
    let mut bytes = Vec::new();
    ParquetWriter::new(&mut bytes).finish(&mut frame).unwrap();
    assert_eq!(content(&bytes), CONTENT);
    assert!(load(&bytes[..bytes.len() / 2]).unwrap_err().starts_with("it is not a readable Parquet file"));
}

#[test]
fn bad_input_is_refused_with_its_line_and_cause() {
    for (saved, message) in [
        ("", "it is empty"),
        ("time,a\n", "it has a header but no rows"),
        ("0,1\n1,2\n", "it has no header"),
        ("time,a\r\n0,1\r\n\r\n1,high\r\n", r#"line 4: column "a": "high" is not a number"#),
        ("time,a\n0,1\n,2\n", r#"line 3: column "time": the time is missing"#),
        ("time,a\n0,1\n1,2,5\n", "line 3: there are 3 cells, but the header names 2"),
        ("time;a\n0;1,234\n", r#"line 2: column "a": "1,234" could be a decimal"#),
        ("time;a\n0;987\n1;1.234\n", r#"line 3: column "a": "1.234" could be a decimal"#),
        ("time;a\n987;0\n1.234;1\n", r#"line 3: column "time": "1.234" could be a decimal"#),
        ("time;a\n0;1,5\n1;2.5\n", r#"line 3: column "a": "2.5" has another decimal mark"#),
        ("time,a\n0,high\n1,2\n", r#"line 2: column "a": "high" is not a number"#),
        ("time,a,host\n0,1,x\n1,2,\"y\n2,3,z\n", "line 3: a quote is opened and never closed"),
        ("time a\n0 1\n1 2\n", "it has no columns of numbers: put commas"),
        ("time,host\n0,a\n1,b\n", "no column besides the time holds numbers"),
        ("PK\u{3}\u{4}sheet", "it is a workbook"),
        ("time,a,a\n0,1,2\n", r#"columns 2 and 3 are both named "a""#),
        ("time,a\n0,1\n0,2\n0,3\n60,4\n60,5\n60,6\n", "it has 4 repeated times with other values, first at 0s"),
    ] {
        let error = load(saved).unwrap_err();
        assert!(error.starts_with(message), "{saved}: {error}");
    }
}

#[test]
fn what_is_assumed_is_noted() {
    let repeated = "time, a\n0, 1\n1, 9\n1, 2\n";
    assert_eq!(content(repeated), "a: 0s=1 1s=2\n");
    assert!(load(repeated).unwrap().notes[0].contains("the last counts"));
    assert!(load("time,a,b\n0,1,2\n1,3").unwrap().notes[0].contains("1 row, first in line 3"));
    let untimed = "resp_time,instances\n7,2\n13,2\n";
    assert_eq!(content(untimed), "resp_time: 0s=7 1s=13\ninstances: 0s=2 1s=2\n");
    assert!(load(untimed).unwrap().notes[0].contains("1s apart"));
}

#[test]
fn a_date_column_and_a_time_column_make_one_time() {
    assert_eq!(content("date,a\n20240517,1\n"), "a: 2024-05-17T00:00:00Z=1\n");
    assert_eq!(content("Date,Time,a\n17.05.2024,09:30:00,1\n"), "a: 2024-05-17T09:30:00Z=1\n");
}

#[test]
fn random_tables_read_back_as_they_were_written() {
    let mut random = rand_pcg::Pcg64::seed_from_u64(3);
    for _ in 0..300 {
        let separator = *[",", ";", "\t", ", "].choose(&mut random).unwrap();
        let line_end = *["\n", "\r\n", "\n\n"].choose(&mut random).unwrap();
        let mark = if separator == ";" && random.random() { "," } else { "." };
        let (mut saved, mut expected) = (["time", "a", "b"].join(separator), ["a:".to_owned(), "b:".to_owned()]);
        for row in 0..random.random_range(1..150) {
            let mut cells = vec![row.to_string()];
            for line in &mut expected {
                let value = if random.random_bool(0.02) { f64::NAN } else { f64::from(random.random::<i16>()) / 4.0 };
                *line += &format!(" {row}s={value}");
                cells.push(if value.is_nan() { String::new() } else { value.to_string().replace('.', mark) });
            }
            saved += &format!("{line_end}{}", cells.join(separator));
        }
        assert_eq!(content(&saved), expected.join("\n") + "\n", "{saved}");
    }
}

fn open(text: &str, options: &TableOptions) -> Table {
    Table::from_bytes("kpis.csv", text.into(), options).unwrap()
}

#[test]
fn options_name_the_time_column_or_the_step() {
    let times = |options: TableOptions| {
        let loaded = open("tick,a\n5,1\n7,2\n", &options).read(|kpi| kpi == "a").unwrap();
        let [series] = loaded.recording.series.try_into().unwrap();
        series.times().iter().map(|time| time.seconds()).collect::<Vec<_>>()
    };
    assert_eq!(times(TableOptions { time_column: Some("Tick".into()), step: None }), [5.0, 7.0]);
    assert_eq!(times(TableOptions { time_column: None, step: Some(Duration::from_millis(250)) }), [0.0, 0.25]);
}

#[test]
fn a_late_remark_makes_a_column_of_text() {
    let text = format!("time,a,note\n{}200,1,deploy\n", (0..200).map(|row| format!("{row},1,\n")).collect::<String>());
    let loaded = load(&text).unwrap();
    assert_eq!(
        (loaded.recording.series.len(), loaded.notes),
        (1, vec!["Columns without plain numbers are left out: note.".into()])
    );
    let error = open(&text, &TableOptions::default()).read(|kpi| kpi == "note").unwrap_err();
    assert_eq!(error.to_string(), r#"kpis.csv: line 202: column "note": "deploy" is not a number"#);
}

#[test]
fn a_long_table_is_read_across_its_blocks_and_a_late_slip_is_found() {
    let rows = (0..40_000).map(|row| format!("{row},{},{}\r\n", row % 3 == 0, row % 7));
    let text = format!("time,p,q\r\n{}", rows.collect::<String>());
    let table = open(&text, &TableOptions::default());
    let Body::Text(body, layout) = &table.body else { panic!("it is no Parquet file") };
    let columns = tidy::read(body, layout, &table.header, &[1]).unwrap();
    assert!(columns.times.unwrap().into_iter().eq((0..40_000).map(Time::from_secs)));
    assert!(columns.kpis[0].values.iter().map(|&value| value == 1.0).eq((0..40_000).map(|row| row % 3 == 0)));
    let slipped = open(&format!("{text}40000,true,1,5"), &TableOptions::default()).read(|kpi| kpi == "p");
    assert!(slipped.unwrap_err().to_string().contains("line 40002: there are 4 cells"));
}

#[test]
fn whatever_the_fast_reader_accepts_the_careful_one_reads_alike() {
    let mut random = rand_pcg::Pcg64::seed_from_u64(5);
    let mut accepted = 0;
    for _ in 0..5_000 {
        let mut text = "time,a,b,c\n1,1.5,true,x\n20,-2e3,false,y\n300,,true,z\n4000,7,,\n".to_owned();
        for _ in 0..random.random_range(1..4) {
            let at = random.random_range("time,a,b,c\n".len()..text.len());
            let slip = [",", "\n", "\r", "\r\n", " ", "\t", "\"", "-", "+", ".", "e", "0", "#", "_", "nan", "inf", ""];
            text.replace_range(at..at + random.random_range(0..2), slip.choose(&mut random).unwrap());
        }
        let Ok(Table { header, body: Body::Text(body, layout), .. }) =
            Table::from_bytes("kpis.csv", text.clone().into(), &TableOptions::default())
        else {
            continue;
        };
        let positions: Vec<usize> = header.kpi_positions().take(2).collect();
        if let Some(fast) = tidy::read(&body, &layout, &header, &positions) {
            let shown = |columns: Columns| {
                format!("{:?} {:?}", columns.times, columns.kpis.iter().map(|kpi| &kpi.values).collect::<Vec<_>>())
            };
            assert_eq!(Ok(shown(fast)), untidy::read(&body, &layout, &header, &positions).map(shown), "{text:?}");
            accepted += 1;
        }
    }
    assert!(accepted > 200, "{accepted}");
}

#[test]
fn a_file_that_cannot_be_read_is_named_with_the_cause() {
    let folder = tempfile::tempdir().unwrap();
    let cause = |path: &Path| Table::open(path, &TableOptions::default()).err().unwrap().to_string();
    let path = folder.path().join("kpis.csv");
    assert_eq!(cause(&path), format!("{}: there is no such file", path.display()));
    assert!(cause(folder.path()).ends_with("it is a folder, not a file"));
    std::fs::write(&path, [0x1f, 0x8b, 8]).unwrap();
    assert!(cause(&path).contains("gzip file that is damaged or cut short"));
    std::fs::File::create(&path).unwrap().set_len((1 << 30) + 1).unwrap();
    assert!(cause(&path).contains("limit of 1 GiB"));
    assert!(load("a,".repeat(200_001)).unwrap_err().contains("limit of 200,000 columns"));
}

#[test]
fn single_precision_reads_as_it_is_written() {
    let mut frame = polars::df!("time" => [0.1_f32, 0.2], "share" => [Some(0.3_f32), None]).unwrap();
    let mut bytes = Vec::new();
    ParquetWriter::new(&mut bytes).finish(&mut frame).unwrap();
    assert_eq!(content(&bytes), "share: 0.1s=0.3 0.2s=NaN\n");
}
