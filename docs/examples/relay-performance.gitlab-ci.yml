# A GitLab job for a relay's repository. It builds the base and the head of a merge request,
# compares their promises and their speed, and keeps one note on the merge request up to date. It needs these variables:
#   RELAY_BUILD_IMAGE    a Debian image in which the relay builds, with Go 1.26 and make
#   BUILD_RELAY          your own command, which leaves the relay at ./wealdrelay
#   WEALDSIM_REPOSITORY  the URL to clone wealdsim from
#   NOTE_TOKEN           a masked project token with the api scope; without it, no note is posted
relay-performance:
  image: $RELAY_BUILD_IMAGE
  timeout: 60 minutes
  interruptible: true
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
  script:
    - apt-get update
    - apt-get install -y --no-install-recommends postgresql curl jq
    - work=$(mktemp -d)
    - git clone --depth 1 "$WEALDSIM_REPOSITORY" "$work/wealdsim"
    - make -C "$work/wealdsim" build
    # Only a merged results pipeline sets the first of these. Its head is a merge into that commit.
    - git worktree add --force --detach "$work/base" "${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}"
    - (cd "$work/base" && bash -c "$BUILD_RELAY")
    - bash -c "$BUILD_RELAY"
    - >-
      "$work/wealdsim/bin/wealdsim" compare-relays "$work/base/wealdrelay" ./wealdrelay
      --conform --out comparison
  after_script:
    - |
      if [ -n "$NOTE_TOKEN" ] && [ -f comparison/comparison.md ]; then
        { echo '<!-- wealdsim -->'; cat comparison/comparison.md; } > note.md
        notes="$CI_API_V4_URL/projects/$CI_MERGE_REQUEST_PROJECT_ID/merge_requests/$CI_MERGE_REQUEST_IID/notes"
        api() { curl --fail --silent --show-error --header "PRIVATE-TOKEN: $NOTE_TOKEN" "$@"; }
        id=$(api "$notes?sort=asc&per_page=100" | jq 'map(select(.body | startswith("<!-- wealdsim -->")))[0].id // empty')
        if [ -n "$id" ]; then
          api --output /dev/null --request PUT --data-urlencode body@note.md "$notes/$id"
        else
          api --output /dev/null --data-urlencode body@note.md "$notes"
        fi
      fi
  artifacts:
    when: always
    paths: [comparison]
    reports:
      junit: comparison/junit.xml
