# A GitHub Actions workflow for a relay's repository. It builds the base and the
# head of a pull request, and runs them in turns on one machine.
name: relay performance
on: pull_request
permissions:
  contents: read
jobs:
  compare:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: base
      - uses: actions/checkout@v4
        with:
          path: new
      - name: Fetch wealdsim
        uses: actions/checkout@v4
        with:
          repository: ${{ vars.WEALDSIM_REPOSITORY }}
          path: wealdsim
      - uses: actions/setup-go@v5
        with:
          go-version-file: wealdsim/go.mod
      - name: Build
        env:
          # Your own command, which leaves the relay at ./wealdrelay.
          BUILD_RELAY: ${{ vars.BUILD_RELAY }}
        run: |
          make -C wealdsim build
          (cd base && bash -c "$BUILD_RELAY")
          (cd new && bash -c "$BUILD_RELAY")
      - name: Compare
        run: wealdsim/bin/wealdsim compare-relays base/wealdrelay new/wealdrelay steady --duration 20s --out comparison
      - name: Summarise
        if: always()
        run: cat comparison/comparison.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: comparison
          path: comparison
