name: Publish

# Passes the files of a published release on. Each job is off until its variable is set.
on:
  release:
    types: [released]

permissions:
  contents: read

env:
  GH_TOKEN: ${{ github.token }}
  GH_REPO: ${{ github.repository }}

jobs:
  npm:
    if: vars.PUBLISH_TO_NPM == 'true'
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/setup-node@v4
        with:
          node-version: 24
          registry-url: https://registry.npmjs.org
      - run: gh release download "$GITHUB_REF_NAME" --pattern '*.tgz'
      - name: Publish the executables, and then the package that needs them
        run: |
          for package in rethread-[a-z]*.tgz rethread-[0-9]*.tgz; do
            # A second run goes on from where the first one failed.
            if ! npm view "${package%-*}@${GITHUB_REF_NAME#v}" version 2>/dev/null | grep -q .; then
              npm publish --provenance --access public "./$package"
            fi
          done
        env:
          NODE_AUTH_TOKEN: ${{ secrets.NPM_TOKEN }}

  pypi:
    if: vars.PUBLISH_TO_PYPI == 'true'
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: read
      id-token: write
    steps:
      - run: gh release download "$GITHUB_REF_NAME" --pattern '*.whl' --dir dist
      - uses: pypa/gh-action-pypi-publish@release/v1
        with:
          skip-existing: true

  homebrew:
    if: vars.HOMEBREW_TAP != ''
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
        with:
          repository: ${{ vars.HOMEBREW_TAP }}
          token: ${{ secrets.HOMEBREW_TAP_TOKEN }}
      - run: |
          gh release download "$GITHUB_REF_NAME" --pattern rethread.rb --dir Formula --clobber
          git add Formula/rethread.rb
          git -c user.name="$GITHUB_ACTOR" -c user.email="$GITHUB_ACTOR@users.noreply.github.com" \
            commit --message "rethread ${GITHUB_REF_NAME#v}"
          git push
