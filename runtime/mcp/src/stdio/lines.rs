//! Splits a stream into lines of bounded length.

use std::io;

use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt};

#[derive(Debug, PartialEq)]
pub enum Line {
    Whole(Vec<u8>),
    /// The line was read to its end and discarded.
    TooLong,
}

/// The next line without its `\n`, which the last one may lack.
pub async fn read_line(
    input: &mut (impl AsyncBufRead + Unpin),
    max_bytes: usize,
) -> io::Result<Option<Line>> {
    let mut line = Vec::new();
    let mut is_too_long = false;
    loop {
        let read = input.take(max_bytes as u64 + 1).read_until(b'\n', &mut line).await?;
        let has_ended = line.pop_if(|byte| *byte == b'\n').is_some() || read <= max_bytes;
        match (has_ended, is_too_long) {
            (true, true) => return Ok(Some(Line::TooLong)),
            (true, false) => return Ok((read > 0).then_some(Line::Whole(line))),
            (false, _) => is_too_long = true,
        }
        line.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn lines_do_not_depend_on_how_the_bytes_arrive() {
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..2000 {
            let bytes: Vec<u8> =
                (0..random.usize(..60)).map(|_| b"aaab\xff\n"[random.usize(..6)]).collect();
            let max_bytes = random.usize(1..12);
            let expected: Vec<_> = bytes
                .split_inclusive(|byte| *byte == b'\n')
                .map(|line| line.strip_suffix(b"\n").unwrap_or(line))
                .map(|line| {
                    if line.len() > max_bytes { Line::TooLong } else { Line::Whole(line.to_vec()) }
                })
                .collect();

            let mut input = tokio::io::BufReader::with_capacity(random.usize(1..9), &bytes[..]);
            let mut found = Vec::new();
            while let Some(line) = read_line(&mut input, max_bytes).await.unwrap() {
                found.push(line);
            }
            assert_eq!(found, expected, "{bytes:?} with lines of at most {max_bytes}");
        }
    }
}
