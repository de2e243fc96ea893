//! Both ends of a connection to a process's socket, or to its named pipe on Windows. A message is one line of JSON.

use std::io;
use std::time::Duration;

use interprocess::local_socket::tokio::Stream;
use interprocess::local_socket::traits::tokio::{Listener as _, Stream as _};
use interprocess::local_socket::{GenericFilePath, ListenerOptions, Name, ToFsName};
use serde::Serialize;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::time::timeout;
use tokio_util::task::AbortOnDropHandle;
use writegate_core::places::Places;

use super::{Reply, Request};

/// Connecting takes this long only if the process is suspended, and many have tried already.
const MAX_CONNECT_TIME: Duration = Duration::from_secs(1);
/// No request holds more than a path.
const MAX_REQUEST_SIZE: u64 = 1 << 16;

pub struct Connection(BufReader<Stream>);

impl Connection {
    pub async fn send(places: &Places, process: &str, request: &Request) -> io::Result<Self> {
        let send = async {
            let mut connection = Self(BufReader::new(Stream::connect(name(places, process)?).await?));
            connection.write(request).await?;
            Ok(connection)
        };
        timeout(MAX_CONNECT_TIME, send).await?
    }

    pub async fn reply(&mut self, limit: Duration) -> io::Result<Reply> {
        Ok(serde_json::from_slice(&timeout(limit, self.read_line(u64::MAX)).await??)?)
    }

    /// `None` once the connection is over. A message that can't be read is answered here.
    pub async fn next_request(&mut self) -> Option<Request> {
        loop {
            let line = self.read_line(MAX_REQUEST_SIZE).await.ok()?;
            if line.len() as u64 == MAX_REQUEST_SIZE && !line.ends_with(b"\n") {
                self.answer(Reply::Error("The message is too large.".to_owned())).await;
                return None;
            }
            match serde_json::from_slice(&line) {
                Ok(request) => return Some(request),
                Err(error) => self.answer(Reply::Error(format!("The message can't be read: {error}."))).await,
            }
        }
    }

    /// The other process may have stopped listening, which changes nothing here.
    pub async fn answer(&mut self, reply: Reply) {
        let _ = self.write(&reply).await;
    }

    async fn write(&mut self, message: &impl Serialize) -> io::Result<()> {
        let mut line = serde_json::to_vec(message)?;
        line.push(b'\n');
        self.0.write_all(&line).await
    }

    async fn read_line(&mut self, limit: u64) -> io::Result<Vec<u8>> {
        let mut line = Vec::new();
        (&mut self.0).take(limit).read_until(b'\n', &mut line).await?;
        if line.is_empty() { Err(io::ErrorKind::UnexpectedEof.into()) } else { Ok(line) }
    }
}

/// Hands each connection to `accept`, until the result is dropped. On Unix the private folder keeps other users out; on
/// Windows an access list does.
pub fn listen(
    places: &Places,
    process: &str,
    accept: impl Fn(Connection) + Send + 'static,
) -> io::Result<AbortOnDropHandle<()>> {
    let options = ListenerOptions::new().name(name(places, process)?);
    #[cfg(windows)]
    let options = {
        use interprocess::os::windows::local_socket::ListenerOptionsExt;
        options.security_descriptor(super::pipe_access::for_this_user()?)
    };
    let listener = options.create_tokio()?;
    #[cfg(unix)]
    std::fs::set_permissions(
        places.run.join(format!("{process}.sock")),
        std::os::unix::fs::PermissionsExt::from_mode(0o600),
    )?;
    Ok(AbortOnDropHandle::new(tokio::spawn(async move {
        loop {
            match listener.accept().await {
                Ok(stream) => accept(Connection(BufReader::new(stream))),
                // Out of file descriptors, most likely; that passes when a caller hangs up.
                Err(_) => tokio::time::sleep(Duration::from_millis(100)).await,
            }
        }
    })))
}

fn name(places: &Places, process: &str) -> io::Result<Name<'static>> {
    let path = if cfg!(windows) {
        format!(r"\\.\pipe\writegate-{process}").into()
    } else {
        places.run.join(format!("{process}.sock"))
    };
    path.to_fs_name::<GenericFilePath>()
}
