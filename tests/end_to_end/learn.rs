//! `shakedown tighten` and `shakedown suggest`

use crate::sandbox::{Sandbox, each, shipped};

/// Two good runs, in which errors last for 2 s and for 3 s, and peak at 4 and at 7.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", "time,errors\n0,0\n1,4\n2,4\n3,0\n4,0\n5,0\n");
    sandbox.write("b.csv", "time,errors\n0,0\n1,7\n2,1\n3,1\n4,0\n5,0\n");
    sandbox
}

#[test]
fn tighten_finds_the_bound_that_every_run_just_meets() {
    let sandbox = sandbox();
    let tightest = |claim| sandbox.json(&["tighten", "a.csv", "b.csv", "--formula", claim], 0)["bounds"].take();
    assert_eq!(tightest("always errors <= 100")[0]["claim"], "always errors <= 7");
    let response = tightest("Globally, if {errors} then in response {not errors} within 30s.");
    assert_eq!(response[0]["bound"], "3s");
}

#[test]
fn tighten_refuses_a_claim_without_a_number() {
    sandbox().call(&["tighten", "a.csv", "--formula", "always errors"]).refuses("no threshold or deadline");
}

#[test]
fn suggestions_hold_on_a_good_run_and_catch_a_bad_one() {
    let sandbox = Sandbox::new();
    let suggested = sandbox.json(&["suggest", &shipped("samples/failover/runs.csv")], 0);
    let verify = |table: &str| {
        let claims = each(&suggested["hypotheses"]).flat_map(|it| ["--sentence", it["claim"].as_str().unwrap()]);
        sandbox.call(&["verify", table].into_iter().chain(claims).collect::<Vec<_>>())
    };
    verify(&shipped(crate::examples::GOOD_RUN)).exits(0);
    verify(&shipped("samples/payment-outage.csv")).exits(1);
}

#[test]
fn suggestions_from_a_project_paste_into_an_experiment() {
    let (sandbox, experiment) = (Sandbox::new(), shipped("projects/guarded-spike.toml"));
    sandbox.call(&["run", &experiment, "--project", "p"]).exits(0);
    let suggested = sandbox.call(&["suggest", "p"]).exits(0).prints("[[hypothesis]]").stdout;
    sandbox.write("e.toml", sandbox.read(&experiment) + &suggested);
    sandbox.call(&["run", "e.toml", "--project", "p"]).exits(0).prints("gateway_latency_p95 stays under");
}

#[test]
fn with_nothing_to_propose_suggest_is_inconclusive() {
    let sandbox = Sandbox::new();
    sandbox.write("k.csv", "time,temperature\n0,20\n1,21\n");
    sandbox.call(&["suggest", "k.csv"]).exits(3).prints("Nothing to propose");
}
