//! MCP's messages, one to a line. The SDK's own transport drops a line that it cannot parse, and the client then waits
//! for ever. This one answers every request, and keeps errors short.

use std::io::{self, BufRead, Read, Write};

use recall_model::text::head;
use rmcp::{
    RoleServer,
    model::{ClientJsonRpcMessage, ErrorCode, ServerJsonRpcMessage},
    transport::Transport,
};
use serde::{Deserialize, de::IgnoredAny};
use serde_json::{Value, json};
use tokio::sync::mpsc;

const MAX_REQUEST_BYTES: usize = 1 << 20;
/// A longer line is refused without a search for its id, which may stand at its end.
const MAX_READ_BYTES: u64 = 64 << 20;
const MAX_ID_BYTES: usize = 256;
/// An error often quotes what it refuses.
const MAX_ERROR_CHARS: usize = 2000;
const MAX_WAITING_REQUESTS: usize = 16;

pub struct Lines {
    requests: mpsc::Receiver<ClientJsonRpcMessage>,
}

/// As much of a message as it takes to answer it. The rest is passed over, so it can be odd in many ways.
#[derive(Default, Deserialize)]
struct Envelope {
    id: Option<Value>,
    method: Option<IgnoredAny>,
}

/// Why a line cannot be used.
struct Refusal {
    code: ErrorCode,
    message: String,
}

impl Refusal {
    fn invalid(message: impl Into<String>) -> Self {
        Self { code: ErrorCode::INVALID_REQUEST, message: message.into() }
    }
}

impl Lines {
    pub fn on_stdio() -> Self {
        let (sender, requests) = mpsc::channel(MAX_WAITING_REQUESTS);
        std::thread::spawn(move || read_requests(io::stdin().lock(), &sender));
        Self { requests }
    }
}

impl Transport<RoleServer> for Lines {
    type Error = io::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let sent = serde_json::to_value(message).map_err(io::Error::from).and_then(write_answer);
        std::future::ready(sent)
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        self.requests.recv().await
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn read_requests(mut input: impl BufRead, requests: &mpsc::Sender<ClientJsonRpcMessage>) -> io::Result<()> {
    loop {
        let mut line = Vec::new();
        let bytes_read = input.by_ref().take(MAX_READ_BYTES).read_until(b'\n', &mut line)?;
        if bytes_read == 0 {
            return Ok(());
        }
        if !line.ends_with(b"\n") {
            input.skip_until(b'\n')?;
        }

        match understand(&recall_config::private::decode(&line)) {
            Ok(Some(request)) => requests.blocking_send(request).map_err(io::Error::other)?,
            Ok(None) => {}
            Err(refusal) => write_answer(refusal)?,
        }
    }
}

/// `None` for a blank line, or a notification that cannot be used. An error is the answer to send.
fn understand(line: &str) -> Result<Option<ClientJsonRpcMessage>, Value> {
    if line.trim().is_empty() {
        return Ok(None);
    }

    // A line without a readable envelope is refused below, with a null id.
    let Envelope { id, method } = serde_json::from_str(line).unwrap_or_default();
    let is_notification = id.is_none() && method.is_some();
    match parse_request(line, id.as_ref()) {
        Ok(request) => Ok(Some(request)),
        Err(_) if is_notification => Ok(None),
        Err(Refusal { code, message }) => {
            let id = id.filter(is_usable_id);
            Err(json!({ "jsonrpc": "2.0", "id": id, "error": { "code": code, "message": message } }))
        }
    }
}

fn parse_request(line: &str, id: Option<&Value>) -> Result<ClientJsonRpcMessage, Refusal> {
    if line.len() > MAX_REQUEST_BYTES {
        return Err(Refusal::invalid(format!("a request cannot be over {} MiB", MAX_REQUEST_BYTES >> 20)));
    }
    if id.is_some_and(|id| !is_usable_id(id)) {
        return Err(Refusal::invalid("an id must be a whole number or a short text"));
    }

    match serde_json::from_str(line) {
        Ok(request) => Ok(request),
        Err(cause) if cause.is_data() => Err(Refusal::invalid("this is not a request of MCP")),
        Err(cause) => {
            Err(Refusal { code: ErrorCode::PARSE_ERROR, message: format!("this is not valid JSON: {cause}") })
        }
    }
}

fn is_usable_id(id: &Value) -> bool {
    id.is_i64() || id.as_str().is_some_and(|id| id.len() <= MAX_ID_BYTES)
}

fn write_answer(mut answer: Value) -> io::Result<()> {
    let is_tools_error = answer["result"]["isError"] == true;
    let error_pointer = if is_tools_error { "/result/content/0/text" } else { "/error/message" };
    if let Some(Value::String(text)) = answer.pointer_mut(error_pointer)
        && text.chars().nth(MAX_ERROR_CHARS).is_some()
    {
        *text = format!("{}… (cut short)", head(text, MAX_ERROR_CHARS));
    }

    let mut out = io::stdout().lock();
    out.write_all(format!("{answer}\n").as_bytes())?;
    out.flush()
}
