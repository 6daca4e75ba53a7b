//! The domain-separation labels. They ensure that a signature, hash or key that was made for one
//! purpose cannot be used for another.

#[derive(Clone, Copy)]
pub(crate) enum Label {
    SigningKey,
    SealingKey,
    Fingerprint,
    EntrySignature,
    EntryHash,
    RequestSignature,
    DestructionSignature,
    EpochWrap,
    EpochLinkKey,
    EpochBodyKey,
    EpochSealingKey,
    BlindBody,
    ChunkTable,
    ChunkLineage,
    PairingAgent,
    PairingMember,
    PairingConfirmation,
    PairingIntroduction,
    PairingPossession,
    PairingInvitation,
}

impl Label {
    pub fn text(self) -> &'static str {
        match self {
            Self::SigningKey => "terebyte 1 signing key",
            Self::SealingKey => "terebyte 1 sealing key",
            Self::Fingerprint => "terebyte 1 fingerprint",
            Self::EntrySignature => "terebyte 1 entry signature",
            Self::EntryHash => "terebyte 1 entry hash",
            Self::RequestSignature => "terebyte 1 request signature",
            Self::DestructionSignature => "terebyte 2 destruction signature",
            Self::EpochWrap => "terebyte 1 epoch wrap",
            Self::EpochLinkKey => "terebyte 1 epoch link key",
            Self::EpochBodyKey => "terebyte 1 epoch body key",
            Self::EpochSealingKey => "terebyte 1 epoch sealing key",
            Self::BlindBody => "terebyte 1 blind body",
            Self::ChunkTable => "terebyte 2 chunk table",
            Self::ChunkLineage => "terebyte 2 chunk lineage",
            Self::PairingAgent => "terebyte 1 pairing agent",
            Self::PairingMember => "terebyte 1 pairing member",
            Self::PairingConfirmation => "terebyte 1 pairing confirmation",
            Self::PairingIntroduction => "terebyte 1 pairing introduction",
            Self::PairingPossession => "terebyte 1 pairing possession",
            Self::PairingInvitation => "terebyte 1 pairing invitation",
        }
    }

    /// BLAKE3 in key derivation mode, with this label as the context.
    pub fn derive(self, material: &[u8]) -> [u8; 32] {
        blake3::derive_key(self.text(), material)
    }

    /// What is signed: the label, a zero byte, and the message.
    pub fn prefix(self, message: &[u8]) -> Vec<u8> {
        [self.text().as_bytes(), &[0], message].concat()
    }
}
