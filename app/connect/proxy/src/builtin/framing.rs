//! Where the messages of HTTP/1 begin and end (RFC 9112, sections 6 and 7).
//!
//! A message whose end cannot be told for certain has none: the rest of its stream is passed on unread.

use std::mem::MaybeUninit;

use httparse::{Header, Status};

const MOST_HEADERS: usize = 256;

pub enum Head<T> {
    Whole(T),
    Partial,
    NotHttp,
}

/// What the reply to a request depends on.
#[derive(Clone, Copy)]
pub struct Asked {
    is_head: bool,
    is_connect: bool,
    /// If the service agrees, what follows is another protocol.
    pub may_switch: bool,
}

pub struct Request {
    pub extent: Extent,
    pub asked: Asked,
    /// Whether the connection can serve another request after a reply that did not wait for the body.
    pub can_go_on: bool,
}

pub struct Reply {
    pub extent: Extent,
    pub is_final: bool,
}

pub fn request(bytes: &[u8]) -> Head<Request> {
    let (mut room, mut head) = ([const { MaybeUninit::uninit() }; MOST_HEADERS], httparse::Request::new(&mut []));
    whole(head.parse_with_uninit_headers(bytes, &mut room), |size| {
        let has = |name, word: &[u8]| words(head.headers, name).any(|it| it.eq_ignore_ascii_case(word));
        let is_connect = head.method == Some("CONNECT");
        let may_switch = is_connect || words(head.headers, "upgrade").next().is_some();
        let extent = Extent::of(size, head.headers).unwrap_or(Extent::Bytes(size as u64));
        let stays = head.version == Some(1) && !has("connection", b"close") && !has("expect", b"100-continue");
        let asked = Asked { is_head: head.method == Some("HEAD"), is_connect, may_switch };
        Request { can_go_on: stays && !may_switch && extent != Extent::Endless, extent, asked }
    })
}

pub fn reply(bytes: &[u8], asked: Asked) -> Head<Reply> {
    let (mut room, mut head) = ([const { MaybeUninit::uninit() }; MOST_HEADERS], httparse::Response::new(&mut []));
    let parsed = httparse::ParserConfig::default().parse_response_with_uninit_headers(&mut head, bytes, &mut room);
    whole(parsed, |size| {
        let (status, bare) = (head.code.unwrap_or_default(), Extent::Bytes(size as u64));
        let extent = match status {
            101 => Extent::Endless,
            200..300 if asked.is_connect => Extent::Endless,
            100..200 | 204 | 304 => bare,
            _ if asked.is_head => bare,
            _ => Extent::of(size, head.headers).unwrap_or(Extent::Endless),
        };
        Reply { extent, is_final: status == 101 || status >= 200 }
    })
}

/// The proxy's own answer to `request`.
pub fn error_reply(status: u16, request: &Request) -> String {
    let body = "This error was injected by Shakedown.\n";
    let close = if request.can_go_on { "" } else { "Connection: close\r\n" };
    let (length, body) = (body.len(), if request.asked.is_head { "" } else { body });
    format!("HTTP/1.1 {status} Injected\r\nContent-Type: text/plain\r\nContent-Length: {length}\r\n{close}\r\n{body}")
}

fn whole<T>(parsed: httparse::Result<usize>, read: impl FnOnce(usize) -> T) -> Head<T> {
    match parsed {
        Ok(Status::Complete(size)) => Head::Whole(read(size)),
        Ok(Status::Partial) => Head::Partial,
        Err(_) => Head::NotHttp,
    }
}

/// The items of all headers called `name`.
fn words<'a>(headers: &'a [Header<'_>], name: &'a str) -> impl Iterator<Item = &'a [u8]> {
    let named = headers.iter().filter(move |header| header.name.eq_ignore_ascii_case(name));
    named.flat_map(|header| header.value.split(|&byte| byte == b',')).map(<[u8]>::trim_ascii)
}

/// What is left of a message.
#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    Bytes(u64),
    Endless,
    /// So many bytes, and then the size of a chunk.
    BeforeChunk(u64),
    ChunkSize(u64),
    /// The rest of the line that gave a chunk this size.
    AfterSize(u64),
    Trailer {
        is_blank: bool,
    },
}

impl Extent {
    /// That of a message with a head of `size` bytes; `None` if the head says nothing of a body.
    fn of(size: usize, headers: &[Header<'_>]) -> Option<Self> {
        if let Some(coding) = words(headers, "transfer-encoding").last() {
            let is_chunked = coding.eq_ignore_ascii_case(b"chunked");
            return Some(if is_chunked { Self::BeforeChunk(size as u64) } else { Self::Endless });
        }
        let mut lengths = words(headers, "content-length");
        let first = lengths.next()?;
        let length = str::from_utf8(first).ok().and_then(|text| text.parse::<u64>().ok());
        let length = length.filter(|_| lengths.all(|other| other == first));
        Some(length.and_then(|length| length.checked_add(size as u64)).map_or(Self::Endless, Self::Bytes))
    }

    pub fn is_done(self) -> bool {
        self == Self::Bytes(0)
    }

    /// How many of the next `bytes` belong to the message.
    pub fn take(&mut self, bytes: &[u8]) -> usize {
        let mut taken = 0;
        while let Some(&byte) = bytes.get(taken).filter(|_| !self.is_done()) {
            let left = (bytes.len() - taken) as u64;
            let (next, size) = match (*self, byte) {
                (Self::Endless, _) => (Self::Endless, left),
                (Self::Bytes(owed), _) => (Self::Bytes(owed.saturating_sub(left)), owed.min(left)),
                (Self::BeforeChunk(0), _) if byte.is_ascii_hexdigit() => (Self::ChunkSize(0), 0),
                (Self::BeforeChunk(0), _) => (Self::Endless, 0),
                (Self::BeforeChunk(owed), _) => (Self::BeforeChunk(owed.saturating_sub(left)), owed.min(left)),
                (Self::ChunkSize(size), _) => match char::from(byte).to_digit(16) {
                    Some(digit) if size < 1 << 56 => (Self::ChunkSize(size * 16 + u64::from(digit)), 1),
                    Some(_) => (Self::Endless, 0),
                    None => (Self::AfterSize(size), 0),
                },
                (Self::AfterSize(0) | Self::Trailer { is_blank: false }, b'\n') => {
                    (Self::Trailer { is_blank: true }, 1)
                }
                (Self::AfterSize(size), b'\n') => (Self::BeforeChunk(size + "\r\n".len() as u64), 1),
                (Self::Trailer { .. }, b'\n') => (Self::Bytes(0), 1),
                (Self::AfterSize(_), _) | (Self::Trailer { .. }, b'\r') => (*self, 1),
                (Self::Trailer { .. }, _) => (Self::Trailer { is_blank: false }, 1),
            };
            (*self, taken) = (next, taken + size as usize);
        }
        taken
    }
}
