//! The one-use codes in sign-in links.

use std::collections::VecDeque;
use std::time::{Duration, SystemTime};

use specsmith_http::Token;

/// How long a sign-in link works.
pub const CODE_LIFETIME: Duration = Duration::from_secs(5 * 60);
/// Issuing one more code invalidates the oldest.
const MAX_CODES: usize = 32;

/// Codes expire by the wall clock, because the monotonic clock stops while a laptop sleeps.
#[derive(Default)]
pub(crate) struct Codes(VecDeque<(Token, SystemTime)>);

impl Codes {
    pub fn issue(&mut self, now: SystemTime) -> Token {
        if self.0.len() == MAX_CODES {
            self.0.pop_front();
        }
        let code = Token::generate();
        self.0.push_back((code.clone(), now + CODE_LIFETIME));
        code
    }

    pub fn redeem(&mut self, offered: &str, now: SystemTime) -> bool {
        let index = self.0.iter().position(|(code, _)| code.matches(offered));
        index.and_then(|index| self.0.remove(index)).is_some_and(|(_, expiry)| now < expiry)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_code_works_once_until_it_expires_or_is_crowded_out() {
        let (mut codes, now) = (Codes::default(), SystemTime::now());
        let issued: Vec<_> = (0..=MAX_CODES).map(|_| codes.issue(now)).collect();
        assert!(!codes.redeem(issued[0].expose(), now));
        assert!(codes.redeem(issued[1].expose(), now + CODE_LIFETIME / 2));
        assert!(!codes.redeem(issued[1].expose(), now));
        assert!(!codes.redeem(issued[2].expose(), now + CODE_LIFETIME));
    }
}
