//! The API server's clock.

use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use kube::api::ListParams;
use kube::core::Request;
use shakedown_access::Kube;
use shakedown_definitions::rig::TargetError;
use shakedown_signals::Time;

/// What the server's clock shows, in whole seconds.
pub(crate) async fn server_time(kube: &Kube) -> Result<Timestamp, TargetError> {
    let call = async {
        let request = Request::new("/version").list(&ListParams::default()).map_err(kube::Error::BuildRequest)?;
        kube.client().send(request.map(Into::into)).await
    };
    let reply = kube.ask("get", "its version", call).await?;
    let date = reply.headers().get("date").and_then(|date| DateTimeParser::new().parse_timestamp(date).ok());
    date.ok_or_else(|| TargetError("the API server does not tell the time".to_owned()))
}

/// By how many seconds the server's clock is at least ahead of this machine's. A slow reply counts for nothing.
pub(crate) async fn offset(kube: &Kube) -> Result<f64, TargetError> {
    let asked = Time::now().seconds();
    let shown = server_time(kube).await?.as_second() as f64;
    let (least, most) = (shown - Time::now().seconds(), shown + 1.0 - asked);
    Ok(least.max(0.0) + most.min(0.0))
}
