//! Why a call got no reply.

/// What went wrong between a client and a daemon. Each names its cause; the product adds the
/// next step, since only it knows its commands.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// The home has no daemon, and the client has no launcher to start one.
    #[error("The daemon is not running.")]
    NotRunning,
    #[error("{0}")]
    NotStarted(String),
    /// Nothing was changed, so the call is safe to repeat.
    #[error("Cannot reach {server}: {cause}.")]
    Unreachable { server: String, cause: String },
    #[error("The token for {server} is wrong or missing.")]
    Unauthorized { server: String },
    #[error(
        "The daemon at {server} is version {theirs}, and cannot take this call from version {ours}."
    )]
    VersionMismatch { server: String, theirs: String, ours: &'static str },
    /// A call that writes was sent, and no reply came.
    #[error("Lost {server} during the call ({cause}), so it may or may not have taken effect.")]
    OutcomeUnknown { server: String, cause: String },
}
