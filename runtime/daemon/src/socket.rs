//! A client's WebSocket to a daemon.

use futures_util::SinkExt;
use serde_json::json;
use specsmith_http::Token;
use tokio_tungstenite::tungstenite::{Error, Message};
use tokio_tungstenite::{WebSocketStream, client_async};

use crate::Target;
use crate::connection::{Stream, local_stream, remote_stream};

/// An open WebSocket whose token has been sent.
pub type Socket = WebSocketStream<Box<dyn Stream>>;

pub(crate) async fn open(target: &Target, path: &str) -> Result<Socket, Error> {
    let (stream, root, token): (Box<dyn Stream>, _, _) = match target {
        Target::Local { home, .. } => {
            (Box::new(local_stream(home).await?), "localhost".to_owned(), None)
        }
        Target::Remote { address, token } => {
            let root = format!("{}{}", address.authority(), address.prefix);
            (remote_stream(address).await?, root, token.as_ref())
        }
    };
    let (mut socket, _) = client_async(format!("ws://{root}{path}"), stream).await?;
    let first = json!({"token": token.map_or("", Token::expose)});
    socket.send(Message::text(first.to_string())).await?;
    Ok(socket)
}
