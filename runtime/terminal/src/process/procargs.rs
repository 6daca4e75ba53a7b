//! Splits what macOS's `KERN_PROCARGS2` gives: the count of arguments, the program's path, padding,
//! the arguments and then the environment. Each string ends with a NUL.

pub struct ProcArgs<'a> {
    pub arguments: Vec<&'a [u8]>,
    pub environment: Vec<&'a [u8]>,
}

impl<'a> ProcArgs<'a> {
    pub fn parse(bytes: &'a [u8]) -> Option<Self> {
        let (count, rest) = bytes.split_first_chunk()?;
        let count = usize::try_from(i32::from_ne_bytes(*count)).ok()?;
        let mut strings = rest.split(|&byte| byte == 0).skip(1).skip_while(|pad| pad.is_empty());
        let arguments = strings.by_ref().take(count).collect();
        Some(Self { arguments, environment: strings.take_while(|pair| !pair.is_empty()).collect() })
    }
}

#[test]
fn an_empty_argument_is_kept_and_the_environment_ends_at_its_padding() {
    let bytes =
        [&3i32.to_ne_bytes()[..], b"/bin/sh\0\0\0\0sh\0\0A=1\0B=2\0\0\0stack_guard=1\0"].concat();
    let found = ProcArgs::parse(&bytes).unwrap();
    assert_eq!(found.arguments, [&b"sh"[..], b"", b"A=1"]);
    assert_eq!(found.environment, [b"B=2"]);
    assert!(ProcArgs::parse(b"\x01").is_none());
}
