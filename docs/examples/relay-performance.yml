# A GitHub Actions workflow for a relay's repository. It builds the base and the head of a
# pull request, runs them side by side, and keeps one comment on the pull request up to date.
name: relay performance
on: pull_request
permissions:
  contents: read
  pull-requests: write
concurrency:
  group: relay-performance-${{ github.event.pull_request.number }}
  cancel-in-progress: true
jobs:
  compare:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: base
          persist-credentials: false
      - uses: actions/checkout@v4
        with:
          path: new
          persist-credentials: false
      - name: Fetch wealdsim
        uses: actions/checkout@v4
        with:
          repository: ${{ vars.WEALDSIM_REPOSITORY }}
          path: wealdsim
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version-file: wealdsim/go.mod
          cache-dependency-path: wealdsim/go.sum
      - name: Build
        env:
          # Your own command, which leaves the relay at ./wealdrelay.
          BUILD_RELAY: ${{ vars.BUILD_RELAY }}
        run: |
          make -C wealdsim build
          (cd base && bash -c "$BUILD_RELAY")
          (cd new && bash -c "$BUILD_RELAY")
      - name: Compare
        run: >-
          wealdsim/bin/wealdsim compare-relays base/wealdrelay new/wealdrelay
          --devices 500 --duration 10s --tolerance 5% --out comparison
      - name: Summarise
        if: ${{ !cancelled() && hashFiles('comparison/comparison.md') != '' }}
        run: cat comparison/comparison.md >> "$GITHUB_STEP_SUMMARY"
      - name: Post or update the comment
        # A pull request from a fork gets a token that cannot write, and has only the summary above.
        if: ${{ !cancelled() && hashFiles('comparison/comparison.md') != '' && !github.event.pull_request.head.repo.fork }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: |
          { echo '<!-- wealdsim -->'; cat comparison/comparison.md; } > comment.md
          ours='.[] | select(.user.type == "Bot" and (.body | startswith("<!-- wealdsim -->"))) | .id'
          id=$(gh api --paginate "repos/$GITHUB_REPOSITORY/issues/$NUMBER/comments" --jq "$ours" | sed -n 1p)
          if [ -n "$id" ]; then
            gh api --silent -X PATCH "repos/$GITHUB_REPOSITORY/issues/comments/$id" -F body=@comment.md
          else
            gh api --silent "repos/$GITHUB_REPOSITORY/issues/$NUMBER/comments" -F body=@comment.md
          fi
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: comparison
          path: comparison
