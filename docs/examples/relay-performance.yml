# A GitHub Actions workflow for a relay's repository. It builds a pull request's merge commit and that commit's
# first parent, compares their promises and their speed, and keeps one comment on the pull request up to date.
name: relay performance
on: pull_request
permissions:
  contents: read
  pull-requests: write
concurrency:
  group: relay-performance-${{ github.event.pull_request.number }}
  cancel-in-progress: true
# Edit these two here. A pull request from a fork is given none of the repository's variables.
env:
  WEALDSIM_REPOSITORY: your-org/wealdsim
  # Your own command, which leaves the relay at ./wealdrelay.
  BUILD_RELAY: make wealdrelay
jobs:
  compare:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          path: new
          fetch-depth: 2
          persist-credentials: false
      - name: Check out the base
        # The merge commit differs from its first parent by this pull request alone. The event's base may be older.
        run: git -C new worktree add --detach ../base HEAD^1
      - name: Fetch wealdsim
        uses: actions/checkout@v4
        with:
          repository: ${{ env.WEALDSIM_REPOSITORY }}
          path: wealdsim
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version-file: wealdsim/go.mod
          cache-dependency-path: wealdsim/go.sum
      - name: Build
        run: |
          make -C wealdsim build
          (cd base && bash -c "$BUILD_RELAY")
          (cd new && bash -c "$BUILD_RELAY")
      - name: Compare
        run: >-
          wealdsim/bin/wealdsim compare-relays base/wealdrelay new/wealdrelay
          --conform --out comparison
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
