package report

import "github.com/capture/capture/internal/analysis"

func (p *page) runtime(*analysis.Runtime) {}
