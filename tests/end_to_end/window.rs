//! The ways into the window, on a machine that has no display.

#[test]
#[cfg(target_os = "linux")]
fn without_a_display_the_error_names_the_demo() {
    let sandbox = crate::sandbox::Sandbox::new();
    sandbox.call(&[]).refuses("shakedown demo");
    sandbox.call(&["open", &crate::sandbox::shipped("samples/payment-outage.csv")]).refuses("shakedown demo");
}
