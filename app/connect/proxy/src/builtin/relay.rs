//! Passes requests to one socket of the service and its replies back, each direction at its own pace.

use bytes::Bytes;
use shakedown_definitions::FaultKind;
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;
use tokio::net::tcp::{ReadHalf, WriteHalf};
use tokio::sync::mpsc;

use super::board::Upstream;
use super::connection::{Connection, Cut};
use super::duplicate::Duplicate;
use super::framing::{self, Asked, Extent};
use super::line::{Line, Load};
use super::reader::Reader;

/// A caller that sends more requests ahead of their replies has to wait.
const MOST_UNANSWERED: usize = 1_024;

/// What follows on the caller's connection.
#[derive(PartialEq)]
pub enum Next {
    Nothing,
    /// Its next request goes to another upstream.
    Reroute,
}

/// What the caller is owed, in the order of its requests.
enum Owed {
    Reply(Asked),
    Error { reply: Bytes, can_go_on: bool },
    Reroute,
}

type Caller<'a> = Reader<&'a Line>;
type Service<'a> = Reader<ReadHalf<'a>>;

struct Relay<'a> {
    connection: &'a Connection,
    upstream: &'a Upstream,
}

pub async fn run(
    connection: &Connection,
    caller: &mut Caller<'_>,
    service: &mut TcpStream,
    upstream: &Upstream,
) -> Result<Next, Cut> {
    let (relay, (reading, writing)) = (Relay { connection, upstream }, service.split());
    let (owe, owed) = mpsc::channel(MOST_UNANSWERED);
    let requests = async {
        match relay.requests(caller, writing, owe).await {
            // A service may refuse an upload and hang up, and its refusal must still arrive.
            Err(Cut::Deaf) => Ok(None),
            other => other.map(Some),
        }
    };
    let (asked, answered) = tokio::try_join!(biased; requests, relay.replies(Reader::new(reading), owed))?;
    asked.filter(|asked| *asked == answered).ok_or(Cut::Broken)
}

impl Relay<'_> {
    async fn requests(
        &self,
        caller: &mut Caller<'_>,
        mut service: WriteHalf<'_>,
        owe: mpsc::Sender<Owed>,
    ) -> Result<Next, Cut> {
        let Self { connection, upstream } = *self;
        while connection.hub.board.is_http && caller.has_more().await? && !connection.is_raw.get() {
            let Some(request) = caller.head(framing::request).await? else { break };
            if connection.hub.board.upstream() != *upstream {
                return owe.send(Owed::Reroute).await.map(|()| Next::Reroute).map_err(|_| Cut::Broken);
            }
            connection.begin_call();
            connection.admit().await?;
            if let Some(errors) = connection.struck_by(FaultKind::HttpErrors) {
                let (reply, can_go_on) = (framing::error_reply(errors.fault.status(), &request), request.can_go_on);
                owe.send(Owed::Error { reply: reply.into(), can_go_on }).await.map_err(|_| Cut::Broken)?;
                let mut unwanted = if can_go_on { request.extent } else { Extent::Endless };
                while caller.part(&mut unwanted).await?.is_some() {}
                continue;
            }
            // Until the service declines, whatever else the caller sends may be of the new protocol.
            connection.is_raw.set(connection.is_raw.get() || request.asked.may_switch);
            owe.send(Owed::Reply(request.asked)).await.ok();
            let duplication = (!request.asked.may_switch).then(|| connection.picked_by(FaultKind::Duplication));
            let (mut copy, mut extent) = (duplication.flatten().map(Duplicate::new), request.extent);
            while let Some(bytes) = caller.part(&mut extent).await? {
                connection.admit().await?;
                service.write_all(&bytes).await.map_err(|_| Cut::Deaf)?;
                copy = copy.and_then(|copy| copy.with(&bytes));
            }
            if let Some(copy) = copy.filter(|_| extent.is_done()) {
                copy.send(&connection.hub, upstream, request.asked);
            }
        }
        drop(owe);
        if !caller.has_ended() {
            self.unless_rerouted(self.pass_unread(caller, &mut service)).await?;
        }
        service.shutdown().await.map(|()| Next::Nothing).map_err(|_| Cut::Deaf)
    }

    /// Without HTTP, a call begins whenever the caller takes its turn to speak.
    async fn pass_unread(&self, caller: &mut Caller<'_>, service: &mut WriteHalf<'_>) -> Result<(), Cut> {
        while let Some(bytes) = caller.part(&mut Extent::Endless).await? {
            if self.connection.service_spoke_last.replace(false) {
                self.connection.begin_call();
            }
            self.connection.admit().await?;
            service.write_all(&bytes).await.map_err(|_| Cut::Deaf)?;
        }
        Ok(())
    }

    async fn replies(&self, mut service: Service<'_>, mut owed: mpsc::Receiver<Owed>) -> Result<Next, Cut> {
        let connection = self.connection;
        loop {
            let next = tokio::select! {
                biased;
                next = owed.recv() => next,
                // The service may hang up or speak unasked.
                more = service.has_more() => more.map(|_| owed.try_recv().ok())?,
            };
            match next {
                Some(Owed::Reply(asked)) if self.pass_reply(&mut service, asked).await? => {}
                Some(Owed::Reply(_)) | None => break,
                Some(Owed::Reroute) => return Ok(Next::Reroute),
                Some(Owed::Error { reply, can_go_on }) => {
                    connection.to_caller.put(Load::Bytes(reply)).await;
                    if !can_go_on {
                        connection.to_caller.put(Load::End).await;
                        return Ok(Next::Nothing);
                    }
                }
            }
        }
        connection.is_raw.set(true);
        drop(owed);
        if !service.has_ended() {
            self.unless_rerouted(self.pass_to_caller(&mut service, Extent::Endless)).await?;
        }
        connection.sit_out_stall().await?;
        connection.to_caller.put(Load::End).await;
        Ok(Next::Nothing)
    }

    /// Passes on a reply and the interim ones before it. Tells whether another can follow.
    async fn pass_reply(&self, service: &mut Service<'_>, asked: Asked) -> Result<bool, Cut> {
        while let Some(reply) = service.head(|bytes| framing::reply(bytes, asked)).await? {
            let is_endless = reply.extent == Extent::Endless;
            if asked.may_switch && is_endless {
                break;
            }
            if asked.may_switch && reply.is_final {
                self.connection.is_raw.set(false);
            }
            let is_whole = self.pass_to_caller(service, reply.extent).await?;
            if reply.is_final || !is_whole {
                return Ok(is_whole);
            }
        }
        Ok(false)
    }

    /// Tells whether the message ended before the stream did.
    async fn pass_to_caller(&self, service: &mut Service<'_>, mut extent: Extent) -> Result<bool, Cut> {
        while let Some(bytes) = service.part(&mut extent).await? {
            self.connection.admit().await?;
            self.connection.service_spoke_last.set(true);
            self.connection.to_caller.put(Load::Bytes(bytes)).await;
        }
        Ok(extent.is_done())
    }

    /// A stream of unknown messages cannot be moved to another upstream, so it is reset, and its caller connects anew.
    async fn unless_rerouted<T>(&self, stream: impl Future<Output = Result<T, Cut>>) -> Result<T, Cut> {
        tokio::select! {
            biased;
            () = self.connection.hub.board.leaves(self.upstream) => Err(Cut::Broken),
            ended = stream => ended,
        }
    }
}
