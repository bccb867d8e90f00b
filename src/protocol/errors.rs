//! Error codes on the wire, and the exceptions that a Java application sees.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ErrorCode {
    OffsetOutOfRange,
    UnknownTopicOrPartition,
    NotLeaderOrFollower,
    RequestTimedOut,
    MessageTooLarge,
    NetworkException,
    NotCoordinator,
    RecordListTooLarge,
    IllegalGeneration,
    InconsistentGroupProtocol,
    UnknownMemberId,
    InvalidSessionTimeout,
    RebalanceInProgress,
    InvalidCommitOffsetSize,
    OutOfOrderSequenceNumber,
    InvalidProducerEpoch,
    MemberIdRequired,
    UnknownServerError,
}

impl ErrorCode {
    pub fn is_retriable(self) -> bool {
        matches!(
            self,
            Self::UnknownTopicOrPartition
                | Self::NotLeaderOrFollower
                | Self::RequestTimedOut
                | Self::NetworkException
                | Self::NotCoordinator
        )
    }
}

/// The simple name of a Java exception class, as a log would show it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Exception(pub &'static str);

impl Exception {
    pub const BUFFER_EXHAUSTED: Self = Self("BufferExhaustedException");
    pub const COMMIT_FAILED: Self = Self("CommitFailedException");
    pub const DISCONNECT: Self = Self("DisconnectException");
    pub const ILLEGAL_ARGUMENT: Self = Self("IllegalArgumentException");
    pub const ILLEGAL_STATE: Self = Self("IllegalStateException");
    pub const KAFKA: Self = Self("KafkaException");
    pub const NO_OFFSET_FOR_PARTITION: Self = Self("NoOffsetForPartitionException");
    pub const RECORD_TOO_LARGE: Self = Self("RecordTooLargeException");
    pub const RETRIABLE_COMMIT_FAILED: Self = Self("RetriableCommitFailedException");
    pub const TIMEOUT: Self = Self("TimeoutException");

    /// It ends a wait. BufferExhaustedException is a kind of TimeoutException.
    pub fn is_timeout(self) -> bool {
        matches!(self, Self::TIMEOUT | Self::BUFFER_EXHAUSTED)
    }
}

impl From<ErrorCode> for Exception {
    fn from(code: ErrorCode) -> Self {
        match code {
            ErrorCode::OffsetOutOfRange => Self("OffsetOutOfRangeException"),
            ErrorCode::UnknownTopicOrPartition => Self("UnknownTopicOrPartitionException"),
            ErrorCode::NotLeaderOrFollower => Self("NotLeaderOrFollowerException"),
            ErrorCode::RequestTimedOut => Self::TIMEOUT,
            ErrorCode::MessageTooLarge => Self::RECORD_TOO_LARGE,
            ErrorCode::NetworkException => Self("NetworkException"),
            ErrorCode::NotCoordinator => Self("NotCoordinatorException"),
            ErrorCode::RecordListTooLarge => Self("RecordBatchTooLargeException"),
            ErrorCode::IllegalGeneration => Self("IllegalGenerationException"),
            ErrorCode::InconsistentGroupProtocol => Self("InconsistentGroupProtocolException"),
            ErrorCode::UnknownMemberId => Self("UnknownMemberIdException"),
            ErrorCode::InvalidSessionTimeout => Self("InvalidSessionTimeoutException"),
            ErrorCode::RebalanceInProgress => Self("RebalanceInProgressException"),
            ErrorCode::InvalidCommitOffsetSize => Self("InvalidCommitOffsetSizeException"),
            ErrorCode::OutOfOrderSequenceNumber => Self("OutOfOrderSequenceException"),
            ErrorCode::InvalidProducerEpoch => Self("InvalidProducerEpochException"),
            ErrorCode::MemberIdRequired => Self("MemberIdRequiredException"),
            ErrorCode::UnknownServerError => Self("UnknownServerException"),
        }
    }
}
