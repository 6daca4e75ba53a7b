fn main() {
    specsmith_build::generate("greeter.yaml");
}
