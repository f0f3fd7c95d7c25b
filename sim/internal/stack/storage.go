package stack

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"wealdsim/sim/internal/stack/child"
)

const bucket = "files"

// checkStorage says what is wrong with the options that say where files go.
func (s Spec) checkStorage() error {
	switch {
	case s.StorageBin != "" && s.RelayBin == "":
		return errors.New("--storage-bin needs --relay-bin: the embedded hub keeps its own files, and a running relay has its own storage")
	case s.Started() && (len(s.StorageHosts) > 0 || s.StorageViaTarget):
		return errors.New("--storage-host and --storage-via-target need a --target")
	case len(s.StorageHosts) > 0 && s.StorageViaTarget:
		return errors.New("give either --storage-host or --storage-via-target, not both")
	}
	for _, host := range s.StorageHosts {
		if u, err := url.Parse("//" + host); err != nil || u.Host != host || u.Hostname() == "" || strings.ContainsAny(host, "*,") {
			return errors.New("--storage-host takes one host, with or without a port, such as files.example.com or 10.0.0.5:9000")
		}
	}
	if _, err := exec.LookPath(s.StorageBin); s.StorageBin != "" && err != nil {
		return fmt.Errorf("--storage-bin: %w", err)
	}
	return nil
}

// startStorage starts MinIO on loopback, with an empty bucket, and adds to a relay's settings what makes it keep its files there.
func (t *Target) startStorage(ctx context.Context, settings map[string]string) error {
	program, err := findProgram(t.spec.StorageBin)
	if err != nil {
		return err
	}
	address, err := freePort()
	if err != nil {
		return err
	}
	// MinIO takes each folder of its drive for a bucket.
	dir := filepath.Join(t.dir, "minio")
	if err := os.MkdirAll(filepath.Join(dir, "drive", bucket), 0o700); err != nil {
		return err
	}
	user, password := "wealdsim", rand.Text()
	t.secrets = append(t.secrets, password)
	t.storage = &service{name: "the storage", how: child.Scheduling{CPUs: t.cpus}, quit: os.Kill}
	t.storage.ready = func(ctx context.Context) error {
		resp, err := t.get(ctx, "http://"+address+"/minio/health/cluster", "")
		if err != nil {
			return err
		}
		if _ = resp.Body.Close(); resp.StatusCode != http.StatusOK {
			return fmt.Errorf("it answered HTTP %d", resp.StatusCode)
		}
		return nil
	}
	t.storage.command = func() *exec.Cmd {
		cmd := exec.Command(program, "server", "--quiet", "--address", address, "drive")
		cmd.Dir, cmd.Env = dir, []string{
			"HOME=" + dir, "MINIO_ROOT_USER=" + user, "MINIO_ROOT_PASSWORD=" + password, "MINIO_BROWSER=off", "MINIO_UPDATE=off",
		}
		return cmd
	}
	maps.Copy(settings, map[string]string{
		settingPrefix + "STORAGE_URL": "s3://" + bucket, "AWS_ENDPOINT_URL_S3": "http://" + address, "AWS_REGION": "us-east-1",
		"AWS_ACCESS_KEY_ID": user, "AWS_SECRET_ACCESS_KEY": password,
		// With this, the relay's S3 client never asks a cloud's metadata service for anything.
		"AWS_EC2_METADATA_DISABLED": "true",
	})
	return t.storage.start(ctx)
}

// StorageMeter returns a new meter for an S3 store that the run has started.
func (t *Target) StorageMeter() Metered { return t.metered([]*service{t.storage}, "", "", false) }
