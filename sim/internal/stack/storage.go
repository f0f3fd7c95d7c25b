package stack

import (
	"context"
	"crypto/rand"
	"maps"
	"os"
	"os/exec"
	"path/filepath"

	"wealdsim/sim/internal/stack/child"
)

const bucket = "files"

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
	t.storage.ready = func(ctx context.Context) error { return t.serves(ctx, "http://"+address+"/minio/health/cluster") }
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
