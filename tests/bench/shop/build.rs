fn main() {
    specsmith_build::generate("shop.yaml");
}
