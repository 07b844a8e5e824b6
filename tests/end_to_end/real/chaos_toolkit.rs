//! The real Chaos Toolkit runs the sample experiment, whose probe calls `shakedown serve`.

use std::process::Command;

use serde_json::Value;

use crate::examples::GOOD_RUN;
use crate::sandbox::{Ended, Sandbox, shipped};
use crate::server::Server;

#[test]
#[ignore = "needs `chaos` on the PATH, with jsonpath"]
fn the_experiment_deviates_on_a_violation_and_passes_otherwise() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, &["--data-dir", &shipped("samples")]);
    for (table, status, result) in [(GOOD_RUN, 0, "True"), ("samples/payment-outage.csv", 1, "False")] {
        let mut chaos = Command::new("chaos");
        chaos.current_dir(sandbox.path("")).env("no_proxy", "*");
        chaos.args(["--no-version-check", "--settings", "settings.yaml", "run"]);
        chaos.args(["--hypothesis-strategy", "after-method-only"]);
        chaos.args(["--var", &format!("shakedown=http://{}", server.address)]);
        chaos.args(["--var", &format!("table={}", table.trim_start_matches("samples/"))]);
        Ended::of(chaos.arg(shipped("samples/chaos-toolkit.json"))).exits(status);
        let journal: Value = serde_json::from_str(&sandbox.read("journal.json")).unwrap();
        assert_eq!(journal["deviated"], status == 1);
        assert_eq!(journal["steady_states"]["after"]["probes"][0]["output"]["body"]["result"], result);
    }
}
