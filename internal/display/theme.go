package display

import _ "embed"

// Theme is the style sheet that the reports and the live page share: their colours, light and dark, their verdicts and their tables.
//
//go:embed theme.css
var Theme string
