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
    GroupIdNotFound,
    MemberIdRequired,
    FencedInstanceId,
    FencedMemberEpoch,
    UnreleasedInstanceId,
    StaleMemberEpoch,
    UnknownServerError,
    LeaderNotAvailable,
    CoordinatorLoadInProgress,
    CoordinatorNotAvailable,
    NotEnoughReplicas,
    FencedLeaderEpoch,
    UnknownLeaderEpoch,
    OffsetNotAvailable,
    InvalidRecord,
    ConcurrentTransactions,
    InvalidTxnState,
    InvalidProducerIdMapping,
    InvalidTransactionTimeout,
    ProducerFenced,
    UnstableOffsetCommit,
    SaslAuthenticationFailed,
    TopicAuthorizationFailed,
    GroupAuthorizationFailed,
    ClusterAuthorizationFailed,
    TransactionalIdAuthorizationFailed,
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
                | Self::LeaderNotAvailable
                | Self::CoordinatorLoadInProgress
                | Self::CoordinatorNotAvailable
                | Self::NotEnoughReplicas
                | Self::FencedLeaderEpoch
                | Self::UnknownLeaderEpoch
                | Self::OffsetNotAvailable
                | Self::ConcurrentTransactions
                | Self::UnstableOffsetCommit
        )
    }

    /// The principal lacks an ACL.
    pub fn is_denial(self) -> bool {
        matches!(
            self,
            Self::TopicAuthorizationFailed
                | Self::GroupAuthorizationFailed
                | Self::ClusterAuthorizationFailed
                | Self::TransactionalIdAuthorizationFailed
        )
    }
}

/// The simple name of a Java exception class, or of a librdkafka error code, as a log would show it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Exception(pub &'static str);

impl Exception {
    pub const BUFFER_EXHAUSTED: Self = Self("BufferExhaustedException");
    pub const COMMIT_FAILED: Self = Self("CommitFailedException");
    pub const DISCONNECT: Self = Self("DisconnectException");
    pub const ILLEGAL_ARGUMENT: Self = Self("IllegalArgumentException");
    pub const ILLEGAL_STATE: Self = Self("IllegalStateException");
    pub const KAFKA: Self = Self("KafkaException");
    pub const LOG_TRUNCATION: Self = Self("LogTruncationException");
    /// Only librdkafka tells the application.
    pub const MAX_POLL_EXCEEDED: Self = Self("_MAX_POLL_EXCEEDED");
    /// The simulated application's own, for a record that it cannot process.
    pub const POISON_RECORD: Self = Self("PoisonRecordException");
    pub const NO_OFFSET_FOR_PARTITION: Self = Self("NoOffsetForPartitionException");
    /// librdkafka's.
    pub const QUEUE_FULL: Self = Self("_QUEUE_FULL");
    pub const RECORD_TOO_LARGE: Self = Self("RecordTooLargeException");
    pub const RETRIABLE_COMMIT_FAILED: Self = Self("RetriableCommitFailedException");
    pub const TIMEOUT: Self = Self("TimeoutException");
    /// For a record that was still in the buffer when its transaction was aborted.
    pub const TRANSACTION_ABORTED: Self = Self("TransactionAbortedException");

    /// It ends a wait. BufferExhaustedException is a kind of TimeoutException.
    pub fn is_timeout(self) -> bool {
        matches!(self, Self::TIMEOUT | Self::BUFFER_EXHAUSTED)
    }

    /// The name of the error code with which librdkafka reports the same trouble.
    pub fn in_librdkafka(self) -> Self {
        Self(match self.0 {
            "CommitFailedException" => "UNKNOWN_MEMBER_ID",
            "DisconnectException" | "NetworkException" | "RetriableCommitFailedException" => "_TRANSPORT",
            "FencedInstanceIdException" => "_FATAL",
            "GroupIdNotFoundException" => "GROUP_ID_NOT_FOUND",
            "IllegalStateException" => "_UNKNOWN_PARTITION",
            "InconsistentGroupProtocolException" => "INCONSISTENT_GROUP_PROTOCOL",
            "InvalidCommitOffsetSizeException" => "INVALID_COMMIT_OFFSET_SIZE",
            "InvalidSessionTimeoutException" => "INVALID_SESSION_TIMEOUT",
            "InvalidRecordException" => "INVALID_RECORD",
            "NotEnoughReplicasException" => "NOT_ENOUGH_REPLICAS",
            "LogTruncationException" => "_LOG_TRUNCATION",
            "NoOffsetForPartitionException" | "OffsetOutOfRangeException" => "_AUTO_OFFSET_RESET",
            "NotLeaderOrFollowerException" => "NOT_LEADER_FOR_PARTITION",
            "OutOfOrderSequenceException" => "OUT_OF_ORDER_SEQUENCE_NUMBER",
            "RebalanceInProgressException" => "REBALANCE_IN_PROGRESS",
            "RecordBatchTooLargeException" => "RECORD_LIST_TOO_LARGE",
            "RecordTooLargeException" => "MSG_SIZE_TOO_LARGE",
            "StaleMemberEpochException" => "STALE_MEMBER_EPOCH",
            "TimeoutException" => "_TIMED_OUT",
            "UnknownTopicOrPartitionException" => "UNKNOWN_TOPIC_OR_PART",
            "UnreleasedInstanceIdException" => "UNRELEASED_INSTANCE_ID",
            "SaslAuthenticationException" => "_AUTHENTICATION",
            "TopicAuthorizationException" => "TOPIC_AUTHORIZATION_FAILED",
            "GroupAuthorizationException" => "GROUP_AUTHORIZATION_FAILED",
            "ClusterAuthorizationException" => "CLUSTER_AUTHORIZATION_FAILED",
            other => other,
        })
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
            ErrorCode::GroupIdNotFound => Self("GroupIdNotFoundException"),
            ErrorCode::FencedInstanceId => Self("FencedInstanceIdException"),
            ErrorCode::FencedMemberEpoch => Self("FencedMemberEpochException"),
            ErrorCode::UnreleasedInstanceId => Self("UnreleasedInstanceIdException"),
            ErrorCode::StaleMemberEpoch => Self("StaleMemberEpochException"),
            ErrorCode::UnknownServerError => Self("UnknownServerException"),
            ErrorCode::LeaderNotAvailable => Self("LeaderNotAvailableException"),
            ErrorCode::CoordinatorLoadInProgress => Self("CoordinatorLoadInProgressException"),
            ErrorCode::CoordinatorNotAvailable => Self("CoordinatorNotAvailableException"),
            ErrorCode::NotEnoughReplicas => Self("NotEnoughReplicasException"),
            ErrorCode::FencedLeaderEpoch => Self("FencedLeaderEpochException"),
            ErrorCode::UnknownLeaderEpoch => Self("UnknownLeaderEpochException"),
            ErrorCode::OffsetNotAvailable => Self("OffsetNotAvailableException"),
            ErrorCode::InvalidRecord => Self("InvalidRecordException"),
            ErrorCode::ConcurrentTransactions => Self("ConcurrentTransactionsException"),
            ErrorCode::InvalidTxnState => Self("InvalidTxnStateException"),
            ErrorCode::InvalidProducerIdMapping => Self("InvalidPidMappingException"),
            ErrorCode::InvalidTransactionTimeout => Self("InvalidTxnTimeoutException"),
            ErrorCode::ProducerFenced => Self("ProducerFencedException"),
            ErrorCode::UnstableOffsetCommit => Self("UnstableOffsetCommitException"),
            ErrorCode::SaslAuthenticationFailed => Self("SaslAuthenticationException"),
            ErrorCode::TopicAuthorizationFailed => Self("TopicAuthorizationException"),
            ErrorCode::GroupAuthorizationFailed => Self("GroupAuthorizationException"),
            ErrorCode::ClusterAuthorizationFailed => Self("ClusterAuthorizationException"),
            ErrorCode::TransactionalIdAuthorizationFailed => Self("TransactionalIdAuthorizationException"),
        }
    }
}
